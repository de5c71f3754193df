/** Okapi BM25, with its usual constants. A text's score is the sum, over the query's terms, of `rarity × termWeight`. */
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
