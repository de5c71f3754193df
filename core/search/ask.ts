/** The window of `stint ask`, and what code accepts of its reply. */

import type { Answer, Citation } from '../../schema/jobs/ask.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Hit } from '../../schema/jobs/search.js';
import type { Json } from '../../schema/json.js';
import { pageFinder } from '../answers/checker.js';
import { bestRanges, excerptOf } from '../templates/retrieve.js';
import { clip } from '../text/clip.js';
import { oneLine } from '../text/markdown.js';

/** A record that the model is shown, under its number from 1. */
export type Quotable = Pick<Hit, 'job' | 'step' | 'index' | 'id' | 'title' | 'role' | 'time'> & {
  text: string;
};

/** Of a long record, this many passages of about 1,200 bytes are shown. */
const PASSAGES_EACH = 2;

export const ASK_OPTIONS = {
  brief: [
    'The record holds numbered passages that a search has found. Answer the question from them alone, briefly.',
    'Cite each passage that the answer rests on, with a short quote from its text.',
    'If they do not answer the question, the answer is null: never guess, or use what you know.',
  ].join(' '),
  prompt: 'Answer this question from {{ text }}: {{ question | raw }}',
  schema: {
    type: 'object',
    required: ['citations', 'answer'],
    additionalProperties: false,
    properties: {
      citations: {
        type: 'array',
        items: {
          type: 'object',
          required: ['passage', 'quote'],
          additionalProperties: false,
          properties: { passage: { type: 'integer' }, quote: { type: 'string' } },
        },
      },
      answer: { type: ['string', 'null'] },
    },
  },
  checks: [{ field: 'citations.quote', quoted: true }, { allowPlaceholders: true }],
} satisfies Options;

export function passagesText(records: Quotable[], question: string): string {
  const shown = records.map(({ title, role, time, text }, at) => {
    const about = [time?.slice(0, 10), title, role]
      .filter(Boolean)
      .map((part) => clip(oneLine(part ?? ''), 80));
    return `[${at + 1}] ${about.join(', ')}\n${excerptOf(text, bestRanges(text, question, PASSAGES_EACH))}`;
  });
  return shown.join('\n\n');
}

/** An answer stands only if it has a citation, and each quote is in the very record that it cites. */
export function supportedAnswer(output: Json, records: Quotable[]): Pick<Answer, 'answer' | 'citations'> {
  const { answer = null, citations: given = [] } = (output ?? {}) as {
    answer?: string | null;
    citations?: { passage: number; quote: string }[];
  };
  const citations = given.flatMap(({ passage, quote }): Citation[] => {
    const record = records[passage - 1];
    if (record === undefined || !/[\p{L}\p{N}]/u.test(quote) || pageFinder(record.text, [0])(quote) === null)
      return [];
    const { job, step, index, id } = record;
    return [{ job, step, index, id, quote }];
  });
  const isSupported = Boolean(answer?.trim()) && citations.length > 0 && citations.length === given.length;
  return isSupported ? { answer, citations } : { answer: null, citations: [] };
}
