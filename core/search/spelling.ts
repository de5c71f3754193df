import { distance } from 'fastest-levenshtein';
import { type Word, wordsOf } from './words.js';

const MOST_SUGGESTED = 3;

/** How many letters may be wrong. Nearly any short word is two letters away from another. */
export function slipsAllowed({ form }: Word): number {
  return form.length < 3 ? 0 : form.length < 6 ? 1 : 2;
}

/** A slip in a word's ending keeps the ending from being stemmed, so each correction is stemmed by itself. */
function stemsOneSlipFrom(form: string): Set<string> {
  const corrections = Array.from({ length: form.length + 1 }, (_, at) => {
    const [head, tail] = [form.slice(0, at), form.slice(at)];
    const swapped = head + tail.slice(1, 2) + tail.slice(0, 1) + tail.slice(2);
    return ['', ...'abcdefghijklmnopqrstuvwxyz']
      .flatMap((letter) => [head + letter + tail, head + letter + tail.slice(1)])
      .concat(swapped);
  });
  return new Set([...wordsOf(corrections.flat().join(' '))].map(({ stem }) => stem));
}

/** Of `terms`, those that are nearest to a word, in the order given. */
export function nearestTerms(word: Word, terms: string[]): string[] {
  const oneSlip = stemsOneSlipFrom(word.form);
  const slipsTo = (term: string): number =>
    oneSlip.has(term) ? 1 : Math.min(distance(word.form, term), distance(word.stem, term));
  const slips = terms.map(slipsTo);
  const fewest = slips.reduce((a, b) => Math.min(a, b), slipsAllowed(word));
  return terms.filter((_, at) => slips[at] === fewest).slice(0, MOST_SUGGESTED);
}
