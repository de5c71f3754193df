/** `retrieve:` sends only the passages of a long value that bear on the question. */

import type { Brief } from '../../schema/batch/brief.js';
import type { Datum, Question, TextRange } from '../../schema/batch/question.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Json } from '../../schema/json.js';
import { isObject } from '../json.js';
import { scoreTexts } from '../search/bm25.js';
import { splitText } from '../windows/split.js';
import type { Variables } from './template.js';
import { asText, renderText } from './template.js';

const PASSAGE_BYTES = 1200;
const DEFAULT_PASSAGES = 6;
const GAP = '\n[…]\n';

export function retrievalOf(given: Options['retrieve']): Brief['retrieve'] {
  if (!given) return undefined;
  const { query, passages = DEFAULT_PASSAGES } =
    typeof given === 'object'
      ? given
      : typeof given === 'string'
        ? { query: given, passages: undefined }
        : { query: undefined, passages: given === true ? undefined : given };
  return { passages, ...(query !== undefined && { query }) };
}

/** The best passages for a query, in order, with neighbours joined. Undefined if the text has no more than that. */
export function bestRanges(text: string, query: string, passages: number): TextRange[] | undefined {
  const pieces = splitText(text, PASSAGE_BYTES);
  if (pieces.length <= passages) return undefined;
  const scores = scoreTexts(query, pieces);
  const best = new Set(
    [...pieces.keys()].sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0)).slice(0, passages),
  );
  const ranges: TextRange[] = [];
  let start = 0;
  for (const [at, { length }] of pieces.entries()) {
    const last = ranges.at(-1);
    if (best.has(at) && last?.[1] === start) last[1] += length;
    else if (best.has(at)) ranges.push([start, start + length]);
    start += length;
  }
  return ranges;
}

export function excerptOf(text: string, ranges: TextRange[] | undefined): string {
  return ranges?.map((range) => text.slice(...range).trim()).join(GAP) ?? text;
}

function longestOf({ data }: Question): Datum | undefined {
  return data.toSorted((a, b) => b.value.length - a.value.length)[0];
}

/** Without a query of its own, the question is all else that the model is told: the words, values and schema. */
export function retrieveFor(brief: Brief, question: Question, variables: Variables): TextRange[] | undefined {
  const longest = longestOf(question);
  if (brief.retrieve === undefined || longest === undefined || question.attached) return undefined;
  const { query, passages } = brief.retrieve;
  const others = question.data.filter((datum) => datum !== longest).map(({ value }) => value);
  const told = [
    question.instruction.replace(/\(the <\w+> above\)/g, ''),
    brief.text,
    ...others,
    ...wordsOfSchema(brief.schema),
    ...(brief.labels ?? []),
  ];
  return bestRanges(
    longest.value,
    query === undefined ? told.join('\n') : renderText(query, variables),
    passages,
  );
}

function wordsOfSchema(schema: Json | undefined): string[] {
  if (!isObject(schema)) return [];
  const fields = Object.entries(isObject(schema.properties) ? schema.properties : {});
  return [
    asText(schema.description),
    ...wordsOfSchema(schema.items),
    ...fields.flatMap(([name, inner]) => [name.replace(/_|(?=[A-Z])/g, ' '), ...wordsOfSchema(inner)]),
  ];
}

export function withExcerpt(question: Question, ranges: TextRange[] | undefined): Question {
  const longest = longestOf(question);
  if (ranges === undefined) return question;
  return {
    ...question,
    data: question.data.map((datum) =>
      datum === longest ? { ...datum, value: excerptOf(datum.value, ranges) } : datum,
    ),
  };
}
