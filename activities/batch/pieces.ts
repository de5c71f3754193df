import { findAnswers } from '../../db/answers.js';
import { briefTokens, keyMaker } from '../../schema/brief.js';
import { asText, type Datum, type Question, questionTokens } from '../../schema/prompt.js';
import type { Judged } from '../../schema/shape.js';
import { BYTES_PER_TOKEN } from '../../schema/tokens.js';
import { recordWindow } from '../window/batch.js';
import { splitText } from '../window/split.js';
import { attempt } from './attempts.js';
import type { Bench, Task } from './task.js';

const ONE_PART =
  'The record is one part of a longer one. Answer from this part alone, and leave out what it lacks.';
const ALL_PARTS =
  'The record was too long for one window, so it holds the answers for its parts, in order. Combine them into one answer for the whole.';
const SMALLEST_PIECE_TOKENS = 100;

/** How many tokens of a window are left for the question. */
export function roomFor({ brief, limits }: Bench): number {
  return limits().windowTokens - briefTokens(brief);
}

/**
 * Shrinks a question until it fits the window, by answering it for each piece of the record and putting those
 * answers in the record's place, as many times as it takes. Each piece's answer is committed under a key of
 * its own, so a later stint walks the same tree and calls only for what is missing. Null if the stint stopped.
 */
export async function fitToWindow(
  bench: Bench,
  task: Task,
): Promise<{ question: Question } | { error: string } | null> {
  const room = roomFor(bench);
  let question = task.question;
  for (let level = 0; questionTokens(question) > room; level++) {
    const instruction =
      level === 0
        ? `${question.instruction}\n${ONE_PART}`
        : `${question.instruction} The parts go on beyond these.`;
    const parts = partsOf({ ...question, instruction }, room);
    if (parts === null)
      return { error: 'the brief leaves no room in the window for the record; raise --window-tokens' };

    const answers = await answerPieces(bench, task.index, parts.texts.map(parts.with));
    if (answers.includes(null)) return null;
    const texts: string[] = [];
    for (const [at, answer] of (answers as Judged[]).entries()) {
      if ('error' in answer) return { error: `part ${at + 1} of ${answers.length}: ${answer.error}` };
      texts.push(asText(answer.output));
    }

    const combined = {
      ...parts.with(texts.join('\n\n')),
      instruction: `${task.question.instruction}\n${ALL_PARTS}`,
    };
    if (questionTokens(combined) > Math.max(room, 0.9 * questionTokens(question))) {
      return {
        error: 'the answers for the parts of this record are too long to combine; raise --window-tokens',
      };
    }
    question = combined;
  }
  return { question };
}

/** Splits the longest value, repeating the others; or all of them as one, if the others are long too. */
function partsOf(
  question: Question,
  room: number,
): { texts: string[]; with(value: string): Question } | null {
  const longest = question.data.reduce((a, b) => (b.value.length > a.value.length ? b : a));
  const whole: Datum = {
    name: longest.name,
    value: question.data.map(({ name, value }) => `${name}:\n${value}`).join('\n\n'),
  };
  const keeping = (value: string): Question => ({
    ...question,
    data: question.data.map((datum) => (datum === longest ? { ...datum, value } : datum)),
  });
  const merging = (value: string): Question => ({ ...question, data: [{ ...whole, value }], context: null });
  const isAlone = question.data.length === 1;
  const [fill, text] =
    questionTokens(keeping('')) <= room / 2
      ? [keeping, longest.value]
      : [merging, isAlone ? longest.value : whole.value];
  const tokens = room - questionTokens(fill(''));
  if (tokens < SMALLEST_PIECE_TOKENS) return null;
  return {
    texts: splitText(text, tokens * BYTES_PER_TOKEN).filter((piece) => piece.trim() !== ''),
    with: fill,
  };
}

/** A piece may lack what the schema and the checks demand, so only the final answer is held to them. */
async function answerPieces(bench: Bench, index: number, questions: Question[]): Promise<(Judged | null)[]> {
  const keyOf = keyMaker(bench.brief);
  const pieces = questions.map((question) => ({ question, key: keyOf(question) }));
  const reader = { jobId: bench.lease.jobId, fresh: bench.limits().fresh };
  const known = await findAnswers(
    bench.db,
    reader,
    pieces.map((piece) => piece.key),
  );
  const asked = new Map<string, Promise<Judged | null>>();

  return Promise.all(
    pieces.map(({ question, key }) => {
      const name = key.toString('hex');
      const answer =
        known.get(name) ??
        asked.get(name) ??
        attempt(bench, {
          index,
          window: (call, feedback) =>
            recordWindow(bench.brief, question, { ...call, native: false }, feedback),
          read: (output) => ({ output }),
          entry: (judged) => ('output' in judged ? { answers: [{ key, output: judged.output }] } : {}),
        });
      if (answer instanceof Promise) asked.set(name, answer);
      return answer;
    }),
  );
}
