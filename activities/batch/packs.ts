import { hasUnsafeInteger, jsonIn, withoutThinking } from '../../core/answers/extract.js';
import type { Judged } from '../../core/answers/json-schema.js';
import { finishedText } from '../../core/answers/stop-reasons.js';
import { checkedText } from '../../core/templates/template.js';
import type { AnswerSettings } from '../../core/windows/batch.js';
import { packedPrompt, recordPrompt } from '../../core/windows/batch.js';
import { MOST_UNSTREAMED_TOKENS } from '../../core/windows/size.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Prompt } from '../../schema/calls/prompt.js';
import type { Outcome } from '../../schema/calls/reply.js';
import type { Json } from '../../schema/json.js';
import type { WorkerChecker } from '../custom/answers.js';
import { askWithSchema } from './attempts.js';
import { type CheckedContext, success, type Task } from './task.js';

/** A record is short if this many like it would fit a window. */
const SHORT = 8;
const MOST_PACK_TOKENS = 64_000;
/** The instruction about packing, and each record's tags. */
const FRAMING = { pack: 120, record: 12 };

/** Puts short records that share an instruction together, in order. Any other is a pack of one. */
export function* intoPacks(tasks: Iterable<Task>, size: number, room: number): Generator<Task[]> {
  if (size === 1) {
    for (const task of tasks) yield [task];
    return;
  }
  const packs: Task[][] = [];
  const open = new Map<string, { pack: Task[]; tokens: number }>();
  for (const task of tasks) {
    if (task.earlier !== undefined || task.question.attached || task.tokens > room / SHORT) {
      packs.push([task]);
      continue;
    }
    const tokens = task.tokens + FRAMING.record;
    let last = open.get(task.question.instruction);
    if (last === undefined || last.pack.length === size || last.tokens + tokens > room) {
      last = { pack: [], tokens: FRAMING.pack };
      packs.push(last.pack);
      open.set(task.question.instruction, last);
    }
    last.pack.push(task);
    last.tokens += tokens;
  }
  yield* packs;
}

/** The first prompt of a pack, which for a pack of one is the record's own. `maxTokens` is for each answer. */
export function packPrompt(brief: Brief, pack: Task[], settings: Omit<AnswerSettings, 'model'>): Prompt {
  const call = { ...settings, model: brief.model, maxTokens: packTokens(settings.maxTokens, pack.length) };
  const questions = pack.map((task) => task.question);
  const [first, second] = questions;
  return first && !second ? recordPrompt(brief, first, call) : packedPrompt(brief, questions, call);
}

/** The verdict on each record of a pack, given the text that was shown of each. Null where it has no answer. */
export function judgePack(
  checker: WorkerChecker,
  outcome: Outcome,
  shown: string[],
): Promise<(Judged | null)[]> {
  const values = valuesById(outcome, shown.length);
  return Promise.all(
    shown.map((text, at) => {
      const value = values.get(String(at + 1));
      return value === undefined ? null : checker.accept(value, text);
    }),
  );
}

/** Makes one call for a pack. Returns the records that it did not answer, or none if the stint stopped. */
export async function answerPack(context: CheckedContext, pack: Task[]): Promise<Task[]> {
  const { brief, checker, lease } = context;
  const { maxTokens } = context.limits();
  const shown = pack.map((task) => checkedText(task.question));

  const verdict = await askWithSchema(
    context,
    pack.map((task) => task.index),
    (enforceSchema) => packPrompt(brief, pack, { maxTokens, enforceSchema }),
    async (outcome) => {
      const verdicts = await judgePack(checker, outcome, shown);
      const entries = pack.map((task, at) => {
        const judged = verdicts[at];
        return judged && 'output' in judged
          ? success(lease.jobId, task, judged.output, { model: brief.model, packed: true })
          : null;
      });
      return {
        answers: entries.flatMap((entry) => entry?.answers ?? []),
        finishes: entries.flatMap((entry) => entry?.finishes ?? []),
        left: pack.filter((_, at) => entries[at] === null),
      };
    },
  );
  return verdict?.left ?? [];
}

/** The values of the ids that came back exactly once. */
export function valuesById(outcome: Outcome, count: number): Map<string, Json> {
  const finished = finishedText(outcome);
  const json = 'text' in finished ? jsonIn(withoutThinking(finished.text, '')) : null;
  if (json === null || !json.trimStart().startsWith('{') || hasUnsafeInteger(json)) return new Map();
  const values = new Map<string, Json>(Object.entries(JSON.parse(json)));
  const ids = topLevelKeys(json);
  // An id that was never given means that the model lost count, and then none of them can be trusted.
  if (ids.some((id) => !/^[1-9]\d*$/.test(id) || Number(id) > count)) return new Map();
  for (const id of ids.filter((each, at) => ids.indexOf(each) !== at)) values.delete(id);
  return values;
}

/** The keys of a valid JSON object as written: parsing keeps only the last of a repeated key. */
function topLevelKeys(json: string): string[] {
  const keys: string[] = [];
  let depth = 0;
  for (const [token, text, colon] of json.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}[\]]/g)) {
    if (text === undefined) depth += '{['.includes(token) ? 1 : -1;
    else if (colon !== undefined && depth === 1) keys.push(JSON.parse(text));
  }
  return keys;
}

/** Answers seldom all reach their limit, so a large pack allows each a fifth of it on average. */
function packTokens(each: number, count: number): number {
  const ample = Math.max(Math.min(each * count, MOST_UNSTREAMED_TOKENS), Math.floor((each * count) / 5));
  return Math.max(each, Math.min(ample, MOST_PACK_TOKENS));
}
