import type { Judged } from '../../core/answers/json-schema.js';
import { briefTokens, keyMaker } from '../../core/templates/brief.js';
import { ATTACHED, checkedText, questionTokens } from '../../core/templates/template.js';
import { BYTES_PER_TOKEN } from '../../core/text/tokens.js';
import { recordPrompt } from '../../core/windows/batch.js';
import { splitLines, splitText } from '../../core/windows/split.js';
import { findAnswers } from '../../db/batch/answers.js';
import type { Datum, Question } from '../../schema/batch/question.js';
import type { Json } from '../../schema/json.js';
import { type Answered, attempt } from './attempts.js';
import type { StintContext } from './task.js';

const SMALLEST_PIECE_TOKENS = 100;

/** How many tokens of a window are left for the question. */
export function roomFor({ brief, limits }: StintContext): number {
  return limits().windowTokens - briefTokens(brief);
}

export interface Pieces {
  texts: string[];
  answers: { output: Json; model: string | null }[];
  /** The question with this in place of a piece. */
  with(value: string): Question;
}

/**
 * Answers a question for each piece of its record. Each answer is committed under a key of its own, so a later
 * stint calls only for what is missing. Null if the stint stopped.
 */
export async function answerPieces(
  context: StintContext,
  index: number,
  whole: Question,
  read: (reply: string, piece: string) => Judged,
): Promise<Pieces | { error: string } | null> {
  const { db, brief, lease, limits } = context;
  const parts = partsOf(whole, roomFor(context), brief.members ? splitLines : splitText);
  if (parts === null)
    return { error: 'the instruction leaves no room in the window for the record; raise --window-tokens' };
  const keyOf = keyMaker(brief);
  const pieces = (questionsByPages(whole) ?? parts.texts.map(parts.with)).map((question) => ({
    question,
    key: keyOf(question),
  }));
  const keys = pieces.map((piece) => piece.key);
  const known = await findAnswers(db, { jobId: lease.jobId, brief, limits: limits() }, keys);
  const asked = new Map<string, Promise<Answered | null>>();

  const outcomes = await Promise.all(
    pieces.map(({ question, key }) => {
      const name = key.toString('hex');
      const answer =
        known.get(name) ??
        asked.get(name) ??
        attempt(context, {
          index,
          tokens: questionTokens(question),
          prompt: (call, feedback) =>
            recordPrompt(brief, question, { ...call, enforceSchema: false }, feedback),
          read: (reply) => read(reply, checkedText(question)),
          entry: (answered) => ('output' in answered ? { answers: [{ key, ...answered }] } : {}),
        });
      if (answer instanceof Promise) asked.set(name, answer);
      return answer;
    }),
  );
  const answers: Pieces['answers'] = [];
  for (const [at, outcome] of outcomes.entries()) {
    if (outcome === null) return null;
    if ('error' in outcome) return { error: `part ${at + 1} of ${outcomes.length}: ${outcome.error}` };
    answers.push(outcome);
  }
  return { ...parts, answers };
}

/** An attachment was split by page when it was read. */
function questionsByPages({ attached, ...question }: Question): Question[] | undefined {
  return attached?.parts.map((part) => ({
    ...question,
    attached: { ...attached, hash: part.block, parts: [part] },
  }));
}

/** Splits the longest value, repeating the others; or all of them as one, if the others are long too. */
function partsOf(question: Question, room: number, split: typeof splitText): Omit<Pieces, 'answers'> | null {
  const { attached, ...plain } = question;
  if (attached !== undefined)
    return {
      texts: attached.parts.map(() => '\n\n'),
      with: (value) => ({
        ...plain,
        data: [...plain.data.filter(({ value: own }) => own !== ATTACHED), { name: 'text', value }],
      }),
    };
  if (question.data.length === 0) return null;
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
    texts: split(text, Math.floor(tokens * BYTES_PER_TOKEN)).filter((piece) => piece.trim() !== ''),
    with: fill,
  };
}
