/** Makes one answer of those for the pieces of a record that is too long for a window. */

import { compileChecker, textsIn } from '../../core/answers/checker.js';
import { jsonIn, withoutThinking } from '../../core/answers/extract.js';
import type { Judged } from '../../core/answers/json-schema.js';
import { concatenated, mapLists, withLists } from '../../core/answers/lists.js';
import { isObject } from '../../core/json.js';
import { citationFault, citedIn, memberIds } from '../../core/steps/citations.js';
import { asText, checkedText, questionTokens } from '../../core/templates/template.js';
import { oneLine } from '../../core/text/markdown.js';
import type { Brief, Combine } from '../../schema/batch/brief.js';
import type { Question } from '../../schema/batch/question.js';
import type { Json } from '../../schema/json.js';
import type { Answered } from './attempts.js';
import { answerPieces, type Pieces, roomFor } from './pieces.js';
import type { CheckedContext, Task } from './task.js';

const PART_TO_JOIN =
  'The record is one part of a longer one, and the answers for its parts will be joined in order. Answer for all of this part and only this part, with no opening or closing remarks.';
const PART_TO_MERGE =
  'The record is one part of a longer one. Answer from this part alone, and leave out what it lacks.';
const ALL_PARTS =
  'The record was too long for one window, so it holds the answers for its parts, in order. Combine them into one answer for the whole.';

/** The record's outcome, or the one question that is left to ask. `model` is that of the pieces' answers. */
export type LastStep =
  Answered | { question: Question; model?: string; read?(reply: string): Promise<Judged> };

/** An answer is the fallback model's if any part of it is. */
export function modelOf(brief: Brief, parts: object[]): string {
  const models = parts.map((part) => ('model' in part ? part.model : null));
  return (
    models.find((model): model is string => typeof model === 'string' && model !== brief.model) ?? brief.model
  );
}

/** Null if the stint stopped first. */
export async function answerInPieces(
  context: CheckedContext,
  task: Task,
  how: Combine,
): Promise<LastStep | null> {
  const joins = how === 'join';
  const read = joins
    ? (await compileChecker(context.brief, true)).read
    : readerToMerge(context.brief, memberIds);
  const instruction = `${task.question.instruction}\n${joins ? PART_TO_JOIN : PART_TO_MERGE}`;
  const pieces = await answerPieces(context, task.index, { ...task.question, instruction }, read);
  if (pieces === null || 'error' in pieces) return pieces;
  if (!joins) return merge(context, task, pieces, task.tokens);
  if (context.brief.schema !== null) return joinLists(context, task, pieces);
  const text = pieces.answers.map(({ output }, at) => asText(output) + breakAfter(pieces.texts[at])).join('');
  const judged = await context.checker.accept(text, checkedText(task.question));
  return { ...judged, model: modelOf(context.brief, pieces.answers) };
}

/**
 * A piece may lack what the schema and the checks demand, so only the merged answer is held to them. But an id
 * that was made up here would be passed on, so each piece may cite only those that it was shown.
 */
function readerToMerge(
  { members, schema }: Brief,
  idsShown: (piece: string) => string[],
): (reply: string, piece: string) => Judged {
  return (reply, piece) => {
    const output = withoutThinking(reply, piece);
    if (output === '') return { error: 'the answer was blank' };
    const isJson = members === 'cited' && schema !== null && jsonIn(output) !== null;
    const texts = isJson ? textsIn(JSON.parse(jsonIn(output) ?? '')) : [output];
    const error = members === 'cited' ? citationFault(texts, idsShown(piece)) : null;
    return error === null ? { output } : { error };
  };
}

/** The answers are divided as their pieces were: by a paragraph, a line or a space. */
function breakAfter(piece = ''): string {
  const breaks = piece.slice(piece.trimEnd().length).split('\n').length - 1;
  return '\n'.repeat(Math.min(2, breaks)) || ' ';
}

/** Code concatenates the lists. The model merges the other values, if the pieces differ on them or may add up. */
async function joinLists(context: CheckedContext, task: Task, pieces: Pieces): Promise<LastStep | null> {
  const shown = checkedText(task.question);
  const { schema } = context.brief;
  const lists = concatenated(pieces.answers.map(({ output }) => divide(output, schema).open));
  async function accept(rest: Json): Promise<Judged> {
    const whole = withLists(rest, lists);
    const judged = await context.checker.accept(whole, shown);
    // Several pieces may well find the same item, which `uniqueItems` forbids.
    const hasRepeats = 'error' in judged && judged.error.includes('duplicate items');
    return hasRepeats ? context.checker.accept(mapLists(whole, distinct), shown) : judged;
  }

  const answers = pieces.answers.map((answer) => ({ ...answer, output: divide(answer.output, schema).rest }));
  const [rest = null, other] = distinct(answers.map(({ output }) => output));
  const hasNumber = /:-?(?:[1-9]|0\.)/.test(JSON.stringify(rest));
  const agreed = other === undefined && !hasNumber ? await accept(rest) : null;
  if (agreed !== null && 'output' in agreed) return { ...agreed, model: modelOf(context.brief, answers) };

  const last = await merge(context, task, { ...pieces, answers }, task.tokens);
  const read = (reply: string): Promise<Judged> => {
    const json = jsonIn(withoutThinking(reply, shown));
    return json === null ? context.checker.read(reply, shown) : accept(JSON.parse(json));
  };
  return last && { ...last, read };
}

/** A list with `maxItems` is a choice among the items, which only the model can make, so it stays in `rest`. */
function divide(output: Json, schema: Brief['schema']): { open: Json; rest: Json } {
  if (!isObject(output)) return { open: output, rest: mapLists(output, () => []) };
  const fields = isObject(schema?.properties) ? schema.properties : {};
  const isBounded = ([name]: [string, Json]): boolean => isObject(fields[name]) && 'maxItems' in fields[name];
  const open = Object.fromEntries(Object.entries(output).filter((entry) => !isBounded(entry)));
  return { open, rest: { ...output, ...(mapLists(open, () => []) as typeof open) } };
}

function distinct(values: Json[]): Json[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/** Puts the answers in the record's place, and splits and answers them in turn until they fit a window. */
async function merge(
  context: CheckedContext,
  task: Task,
  pieces: Pieces,
  before: number,
): Promise<LastStep | null> {
  const texts = pieces.answers.map(({ output }) => asText(output));
  const question = {
    ...pieces.with(context.brief.members ? texts.map(oneLine).join('\n') : texts.join('\n\n')),
    instruction: `${task.question.instruction}\n${ALL_PARTS}`,
  };
  const [tokens, model] = [questionTokens(question), modelOf(context.brief, pieces.answers)];
  if (tokens <= roomFor(context)) return { question, model };
  if (tokens > 0.9 * before) {
    const remedy = 'raise --window-tokens, or use --combine join';
    return { error: `the answers for the parts of this record are too long to merge; ${remedy}` };
  }
  const instruction = `${question.instruction} The parts go on beyond these.`;
  const next = await answerPieces(
    context,
    task.index,
    { ...question, instruction },
    readerToMerge(context.brief, citedIn),
  );
  if (next === null || 'error' in next) return next;
  const last = await merge(context, task, next, tokens);
  return last && { ...last, model: modelOf(context.brief, [{ model }, last]) };
}
