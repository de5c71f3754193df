/** Whether a sentence of the note would tell a fresh reader anything. */
import type { Draft } from '../../schema/agent/note.js';

const EMPTY_WORDS = new Set(
  `a an the and or for of to in on it is was be been that this with not no but are has had its because from i we
  did didn't does doesn't won't can't cannot could couldn't so as at all any
  work works worked working fail fails failed failure bad wrong good error errors broke broken reason reasons
  approach idea path option way tried try dropped drop gave up n na none nothing unknown todo tbd
  go continue proceed keep carry going next step steps task brief rest remaining things same see above earlier before`.split(
    /\s+/,
  ),
);
const words = new Intl.Segmenter('und', { granularity: 'word' });

/** The first letters of each word that carries meaning, so that endings may differ. */
export function stems(text: string): Set<string> {
  const all = [...words.segment(text.toLowerCase().replaceAll('’', "'"))].filter((part) => part.isWordLike);
  return new Set(all.flatMap(({ segment }) => (EMPTY_WORDS.has(segment) ? [] : [segment.slice(0, 5)])));
}

/** Such as "It did not work" or "Continue". */
export function isVague(text: string): boolean {
  return stems(text).size === 0;
}

/** Whether `text` has no word that `other` lacks. */
export function repeats(text: string, other: string): boolean {
  const known = stems(other);
  return [...stems(text)].every((stem) => known.has(stem));
}

/** What the next stint would miss in an entry, or null. It has none of this conversation to fill the gap from. */
export function unclearIn({ kind, text, reason = '' }: Draft): string | null {
  if (isVague(text)) return 'it does not say what it is about';
  const isDecision = kind === 'dropped' || kind === 'closed';
  return isDecision && repeats(reason, text) ? 'its reason does not say what happened, or why' : null;
}
