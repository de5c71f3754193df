import type { Judged } from '../../core/answers/json-schema.js';
import { finishedText } from '../../core/answers/stop-reasons.js';
import { endpointId } from '../../core/endpoint.js';
import type { AnswerSettings } from '../../core/windows/batch.js';
import { readSpend } from '../../db/calls/spending.js';
import { encode, priceOf } from '../../providers/index.js';
import type { Fault } from '../../schema/batch/shipment.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Prompt } from '../../schema/calls/prompt.js';
import type { Outcome } from '../../schema/calls/reply.js';
import type { Json } from '../../schema/json.js';
import type { Entry } from '../calls/committer.js';
import type { StintContext } from './task.js';

/** Briefs whose schema an endpoint has refused to enforce, so that this worker asks it only once. */
const unenforced = new Set<string>();

/** Calls with the schema enforced by the server, or without if the server refuses the schema. */
export async function askWithSchema<Verdict extends Entry>(
  { caller, brief }: StintContext,
  indexes: number[],
  promptFor: (enforceSchema: boolean) => Prompt,
  judge: (outcome: Outcome) => Promise<Verdict>,
): Promise<Verdict | null> {
  const window = encode(brief, promptFor(true));
  if (!window.enforcesSchema) return caller.ask(window, indexes, judge);
  const name = JSON.stringify([
    endpointId(brief),
    window.model,
    brief.schema,
    brief.labels,
    indexes.length > 1,
  ]);
  if (!unenforced.has(name)) {
    const first = await caller.ask(
      window,
      indexes,
      async (outcome): Promise<Entry & { verdict?: Verdict }> => {
        if (outcome.kind === 'failure' && outcome.cause === 'schema') return {};
        const verdict = await judge(outcome);
        return { ...verdict, verdict };
      },
    );
    if (first === null || first.verdict !== undefined) return first?.verdict ?? null;
    unenforced.add(name);
  }
  return caller.ask(encode(brief, promptFor(false)), indexes, judge);
}

export type Answered = { output: Json; model: string } | { error: string };

export interface Attempt {
  index: number;
  /** About how long the question is. */
  tokens: number;
  /** What was wrong with the record's answer from a shipment, which counts as the first attempt. */
  earlier?: Fault | null;
  prompt(call: AnswerSettings, feedback?: string): Prompt;
  read(reply: string): Judged | Promise<Judged>;
  /** What to commit with the last call. */
  entry(answered: Answered): Entry;
}

/** Every current model allows this many. */
const MOST_OUTPUT_TOKENS = 64_000;
/** Raising the output limit is capped, since a model stuck in a loop would reach any limit. */
const MOST_RAISES = 2;

/**
 * Asks until an answer passes: each time in a fresh window with one line on what was wrong, and last of all
 * on the fallback model. A cut-off answer uses no attempt, and is asked for again only with a higher limit.
 * Null if the stint stopped first.
 */
export async function attempt(context: StintContext, given: Attempt): Promise<Answered | null> {
  const { index, tokens, earlier, prompt, read, entry } = given;
  const { attempts, fallbackModel, mayRaiseMaxTokens } = context.limits();
  const isBuiltIn = context.brief.endpoint === BUILTIN_ENDPOINT;
  const own: string[] = Array(isBuiltIn ? 1 : attempts).fill(context.brief.model);
  const fallback = fallbackModel === undefined || isBuiltIn ? [] : [fallbackModel];
  let { maxTokens } = context.limits();
  let raises = mayRaiseMaxTokens ? MOST_RAISES : 0;
  let feedback: string | undefined;
  const model = (): string => own[0] ?? fallback[0] ?? context.brief.model;

  /** Gets the next try ready. False if there is to be none. */
  async function recover({ error, next }: Fault): Promise<boolean> {
    if (next === 'longer') {
      const most = raises-- > 0 ? await mostOutputTokens(context, model()) : 0;
      if (most <= maxTokens) return false;
      // A translation is as long as its record, and longer in some scripts.
      maxTokens = Math.min(most, Math.max(4 * maxTokens, 2 * tokens));
      return true;
    }
    feedback = error;
    if (own.length === 0) fallback.length = 0;
    own.splice(0, next === 'again' ? 1 : own.length);
    return next !== 'nobody' && own.length + fallback.length > 0;
  }

  if (earlier && !(await recover(earlier)))
    return (await context.committer.save(entry(earlier))) ? earlier : null;
  for (;;) {
    const call = { model: model(), maxTokens };
    const verdict = await askWithSchema(
      context,
      [index],
      (enforceSchema) => prompt({ ...call, enforceSchema }, feedback),
      async (outcome): Promise<Entry & { answered?: Answered }> => {
        const finished = finishedText(outcome);
        const judged: Judged | Fault = 'text' in finished ? await read(finished.text) : finished;
        if ('error' in judged && (await recover({ next: 'again', ...judged }))) return {};
        const answered = 'output' in judged ? { ...judged, model: call.model } : judged;
        return { ...entry(answered), answered };
      },
    );
    if (verdict === null || verdict.answered !== undefined) return verdict?.answered ?? null;
  }
}

/** One answer may take half of what is left of the budget, so that it does not pause the job for all the others. */
async function mostOutputTokens({ db, lease, brief, limits }: StintContext, model: string): Promise<number> {
  const { budget, prices } = limits();
  const price = priceOf({ ...brief, prices }, model);
  if (budget === undefined || !price?.output) return MOST_OUTPUT_TOKENS;
  const left = budget - ((await readSpend(db, lease.jobId, true)).dollars ?? 0);
  return Math.min(MOST_OUTPUT_TOKENS, Math.floor(((left / 2) * 1e6) / price.output));
}
