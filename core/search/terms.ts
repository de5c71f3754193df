/**
 * The index lists a record under each word's stem, and each pair of characters in a script without spaces. It keeps
 * no positions, so a phrase is checked in the text of the records that have its terms. A phrase of common words would
 * then have most records read. So a record is also listed under a small hash, a joint, for each two short words in a row.
 */
import type { Word } from './words.js';

const BUCKETS = 512;
const JOINTS = 4096;
const LONGEST_JOINED = 4;

function hashOf(term: string): number {
  let hash = 0;
  for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193) + 1;
  return (hash ^ (hash >>> 15)) >>> 0;
}

/** A segment's terms are stored a few dozen to a row, since a row for each would cost more than the postings. */
export function bucketOf(term: string): number {
  return hashOf(term) % BUCKETS;
}

/** What a word brings to a joint. Null for a long word, and from Thai onwards in Unicode, where pairs do that work. */
export function jointHalfOf({ stem }: Word): number | null {
  return stem.length <= LONGEST_JOINED && stem < '\u0e00' ? hashOf(stem) % JOINTS : null;
}

export function jointOf(first: number, second: number): number {
  return (first * 61 + second) % JOINTS;
}

/** No word starts with a space. */
export function jointTerm(joint: number): string {
  return ` ${joint}`;
}

export function jointTermsOf(words: Word[]): string[] {
  const halves = words.map(jointHalfOf);
  return halves.flatMap((second, at) => {
    const first = halves[at - 1] ?? null;
    return first === null || second === null ? [] : [jointTerm(jointOf(first, second))];
  });
}
