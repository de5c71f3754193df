import { distance } from 'fastest-levenshtein';
import type { Word } from './words.js';

const MOST_SUGGESTED = 3;

/** How many letters may be wrong. Nearly any short word is two letters away from another. */
export function slipsAllowed({ form }: Word): number {
  return form.length < 3 ? 0 : form.length < 6 ? 1 : 2;
}

/** Two letters that have changed places count as one slip. */
function slips(typed: string, term: string): number {
  const letters = (text: string): string => [...text].sort().join('');
  const edits = distance(typed, term);
  return edits === 2 && letters(typed) === letters(term) ? 1 : edits;
}

/** The terms that are nearest to a word, in the order given. */
export function nearestTerms(word: Word, terms: string[]): string[] {
  const near = terms
    .map((term) => ({ term, slips: Math.min(slips(word.form, term), slips(word.stem, term)) }))
    .filter(({ slips }) => slips <= slipsAllowed(word));
  const fewest = Math.min(...near.map(({ slips }) => slips));
  return near.flatMap(({ term, slips }) => (slips === fewest ? [term] : [])).slice(0, MOST_SUGGESTED);
}
