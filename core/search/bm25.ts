/** Okapi BM25, with its usual constants. A text's score is the sum, over the query's terms, of `rarity × termWeight`. */
import { sum } from '../text/counts.js';
import { type Word, wordsOf } from './words.js';

const K1 = 1.2;
const B = 0.75;

/** The inverse document frequency of a term that `holders` of `total` texts have. Always above zero. */
export function rarity(holders: number, total: number): number {
  return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

/** For a term that occurs `count` times in a text. `relativeLength` is the text's length over the mean length. */
export function termWeight(count: number, relativeLength: number): number {
  return (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength));
}

/** Each text's score for a question, with rarity judged among these texts alone. Zero if it has none of the words. */
export function scoreTexts(question: string, texts: string[]): number[] {
  const termsOf = ({ stem, pair }: Word): string[] => (pair === null ? [stem] : [stem, pair]);
  const wanted = new Set([...wordsOf(question)].flatMap(termsOf));
  const holders = new Map<string, number>();
  const counted = texts.map((text) => {
    const words = [...wordsOf(text)];
    const counts = new Map<string, number>();
    for (const term of words.flatMap(termsOf))
      if (wanted.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const term of counts.keys()) holders.set(term, (holders.get(term) ?? 0) + 1);
    return { counts, length: words.length };
  });
  const meanLength = sum(counted, ({ length }) => length) / texts.length;
  return counted.map(({ counts, length }) =>
    sum(
      [...counts],
      ([term, count]) =>
        rarity(holders.get(term) ?? 0, texts.length) * termWeight(count, length / meanLength),
    ),
  );
}
