/** Where an answer came from, and the words for it wherever answers are shown. */
import { count } from './counts.js';

/** `model` is the job's own, asked about that record alone. */
export type AnswerOrigin = 'model' | 'fallback' | 'packed' | 'correction' | 'earlier-brief';

/** Set on an answer that no model gave under the job's present brief, and otherwise absent. */
export interface Marks {
  /** A person wrote it. */
  corrected?: true;
  /** Its conversation has left the input, so it keeps the answer to an earlier brief. */
  earlierBrief?: true;
}

export interface OriginCount {
  origin: AnswerOrigin;
  /** Null for a correction. */
  model: string | null;
  count: number;
}

const WORDS: Record<AnswerOrigin, string> = {
  model: "from the job's model",
  fallback: 'from the fallback model',
  packed: 'packed with other records',
  correction: 'corrected by a person',
  'earlier-brief': 'kept from an earlier brief',
};

/** What follows a marked answer. */
export function marksText({ corrected, earlierBrief }: Marks): string {
  return corrected || earlierBrief ? ` (${WORDS[corrected ? 'correction' : 'earlier-brief']})` : '';
}

/** Null if the job's model gave every answer alone. */
export function originsText(origins: OriginCount[]): string | null {
  if (origins.every(({ origin }) => origin === 'model')) return null;
  return origins
    .map(
      (each) =>
        `${count(each.count)} ${WORDS[each.origin]}${each.origin === 'fallback' ? ` ${each.model}` : ''}`,
    )
    .join(', ');
}
