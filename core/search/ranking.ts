/** Scores every searched record at once. Records are numbered by position, with the searched passes end to end. */
import { sum } from '../text/counts.js';
import { rarity, termWeight } from './bm25.js';
import { type Postings, unpackLength } from './postings.js';
import { listedTerms, type Phrase, type Query, scoredTerms, termsOf } from './query.js';

/** The share of each neighbour's score that a message gets, since an answer seldom repeats its question's words. */
const NEIGHBOUR_CREDIT = 0.3;
/** Unrelated texts have a cosine near 0. A record with none of the words is a hit only above this. */
const LEAST_COSINE = 0.15;

/** Each array has an element for each position. */
export interface Collection {
  lengths: Uint8Array;
  links: Uint8Array;
  /** 1 for the records among which a word's rarity is judged. */
  inScope: Uint8Array;
  /** 1 for those that pass every filter. */
  allowed: Uint8Array;
}

export interface Ranking {
  /** Minus infinity for a record that cannot be a hit. */
  scores: Float32Array;
  rarities: Map<string, number>;
  /** Whether the record at a position is near the query in meaning. */
  hasMeaning(position: number): boolean;
}

/** `postings` has the query's `termsToRead`. `cosines` is NaN for a record without a vector. */
export function rank(
  query: Query,
  collection: Collection,
  postings: Map<string, Postings>,
  cosines?: Float32Array,
): Ranking {
  const { links, inScope } = collection;
  const { scores: byWords, rarities } = wordScores(scoredTerms(query), collection, postings);
  let own = byWords;
  if (cosines !== undefined) {
    const byMeaning = standardised(cosines, inScope);
    own = standardised(byWords, inScope).map((score, at) => score + (byMeaning[at] as number));
  }
  const scores = withNeighbours(own, links);
  dropNonHits(scores, query, collection, possibleMatches(query, postings, scores.length), byWords, cosines);
  return { scores, rarities, hasMeaning: (at) => (cosines?.[at] ?? 0) > LEAST_COSINE };
}

function dropNonHits(
  scores: Float32Array,
  query: Query,
  { lengths, links, allowed }: Collection,
  possible: Int16Array,
  byWords: Float32Array,
  cosines: Float32Array | undefined,
): void {
  const required = query.required.length;
  // Several words may be a question, whose answer need have none of them. One word asks where it occurs.
  const takesAnswers = query.clauses.length > 1;
  for (let at = 0; at < scores.length; at++) {
    const before = at - (links[at] as number);
    const matches =
      (byWords[at] as number) > 0 ||
      (takesAnswers && (byWords[before] as number) > 0 && possible[before] === 0 && lengths[at] !== 0) ||
      (cosines !== undefined && (cosines[at] as number) > LEAST_COSINE);
    if (!matches || allowed[at] === 0 || possible[at] !== required) scores[at] = -Infinity;
  }
}

function wordScores(
  terms: string[],
  { lengths, inScope }: Collection,
  all: Map<string, Postings>,
): Omit<Ranking, 'hasMeaning'> {
  const ofLength = [...lengthCounts(lengths, inScope).entries()];
  const total = sum(ofLength, ([, count]) => count);
  const words = sum(ofLength, ([byte, count]) => count * unpackLength(byte));
  const relative = Float64Array.from(ofLength, ([byte]) => (unpackLength(byte) * total) / Math.max(1, words));
  const scores = new Float32Array(lengths.length);
  const rarities = new Map<string, number>();
  for (const term of terms) {
    const postings = all.get(term) as Postings;
    const holders =
      total === lengths.length ? postings.positions.length : countWithin(postings.positions, inScope);
    const weight = rarity(holders, total);
    rarities.set(term, weight);
    addTerm(scores, postings, weight, lengths, relative);
  }
  return { scores, rarities };
}

/** How many records in scope have each packed length. */
function lengthCounts(lengths: Uint8Array, inScope: Uint8Array): Int32Array {
  const counts = new Int32Array(256);
  for (let at = 0; at < lengths.length; at++)
    (counts[lengths[at] as number] as number) += inScope[at] as number;
  return counts;
}

function countWithin(positions: Int32Array, inScope: Uint8Array): number {
  let count = 0;
  for (let at = 0; at < positions.length; at++) count += inScope[positions[at] as number] as number;
  return count;
}

function addTerm(
  scores: Float32Array,
  { positions, counts }: Postings,
  weight: number,
  lengths: Uint8Array,
  relative: Float64Array,
): void {
  for (let at = 0; at < positions.length; at++) {
    const position = positions[at] as number;
    const length = relative[lengths[position] as number] as number;
    (scores[position] as number) += weight * termWeight(counts[at] as number, length);
  }
}

/** In standard deviations from the mean, so that scores on different scales can be added. NaN counts as the mean. */
function standardised(values: Float32Array, inScope: Uint8Array): Float32Array {
  const known = values.filter((value, at) => inScope[at] === 1 && !Number.isNaN(value));
  const mean = known.reduce((total, value) => total + value, 0) / known.length;
  const deviation = Math.sqrt(known.reduce((total, value) => total + (value - mean) ** 2, 0) / known.length);
  return values.map((value) => (deviation > 0 && !Number.isNaN(value) ? (value - mean) / deviation : 0));
}

function withNeighbours(own: Float32Array, links: Uint8Array): Float32Array {
  const scores = own.slice();
  for (let at = 0; at < links.length; at++) {
    const before = at - (links[at] as number);
    if (before === at) continue;
    (scores[at] as number) += NEIGHBOUR_CREDIT * (own[before] as number);
    (scores[before] as number) += NEIGHBOUR_CREDIT * (own[at] as number);
  }
  return scores;
}

/** For each record, how many of the required clauses in a row it has the terms for, or -1 if it has an excluded word. */
function possibleMatches(
  { required, excluded }: Query,
  all: Map<string, Postings>,
  size: number,
): Int16Array {
  const holders = (phrase: Phrase): Int32Array =>
    listedTerms(phrase)
      .map((term) => (all.get(term) as Postings).positions)
      .reduce(intersection);
  const met = new Int16Array(size);
  for (const [before, clause] of required.entries())
    for (const phrase of clause)
      for (const at of holders(phrase)) if (met[at] === before) met[at] = before + 1;
  for (const phrase of excluded)
    if (!phrase.exact && termsOf(phrase).length === 1) for (const at of holders(phrase)) met[at] = -1;
  return met;
}

function intersection(some: Int32Array, others: Int32Array): Int32Array {
  let at = 0;
  return some.filter((position) => {
    while (at < others.length && (others[at] as number) < position) at++;
    return others[at] === position;
  });
}

/** The positions of the best `count` scores, best first. Of two that are equal, the earlier comes first. */
export function bestPositions(scores: Float32Array, count: number): number[] {
  const trimmed = (positions: number[]): number[] =>
    positions.sort((a, b) => (scores[b] as number) - (scores[a] as number) || a - b).slice(0, count);
  let best: number[] = [];
  let least = -Infinity;
  for (let at = 0; at < scores.length; at++) {
    if ((scores[at] as number) <= least || best.push(at) < 2 * count) continue;
    best = trimmed(best);
    least = scores[best.at(-1) as number] as number;
  }
  return trimmed(best);
}
