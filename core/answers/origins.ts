/** Where an answer came from, and the words for it wherever answers are shown. */

import type { AnswerOrigin, Marks, OriginCount } from '../../schema/batch/origins.js';
import { count } from '../text/counts.js';

const WORDS: Record<AnswerOrigin, string> = {
  model: "from the job's model",
  fallback: 'from the fallback model',
  packed: 'packed with other records',
  correction: 'corrected by a person',
  'earlier-brief': 'kept from an earlier brief',
};

/** The suffix for an answer that was corrected, or kept from an earlier brief. */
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
