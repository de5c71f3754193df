/**
 * The stored form of a term's postings: the records of one segment that have it, and how often. Each is a
 * variable-length number, the gap since the last record times four plus the count up to three. Zero in place of the
 * count means that it follows as a second number. A common word thus takes one byte a record.
 */

/** In order of position. */
export interface Postings {
  positions: Int32Array;
  counts: Uint16Array;
}

const MOST_COUNT = 0xffff;

export class PostingsWriter {
  readonly #bytes: number[] = [];
  #last = 0;

  /** Offsets must rise. */
  add(offset: number, count: number): void {
    this.#write((offset - this.#last) * 4 + (count < 4 ? count : 0));
    if (count >= 4) this.#write(Math.min(count, MOST_COUNT));
    this.#last = offset;
  }

  bytes(): Buffer {
    return Buffer.from(this.#bytes);
  }

  #write(value: number): void {
    for (; value > 127; value >>= 7) this.#bytes.push((value & 127) | 128);
    this.#bytes.push(value);
  }
}

/** Joins the postings of several segments, each given with the position of its first record, in that order. */
export function readPostings(stored: { start: number; bytes: Uint8Array }[]): Postings {
  const most = stored.reduce((sum, { bytes }) => sum + bytes.length, 0);
  const [positions, counts] = [new Int32Array(most), new Uint16Array(most)];
  let size = 0;
  for (const { start, bytes } of stored) {
    let position = start;
    let value = 0;
    let shift = 0;
    let isCount = false;
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at] as number;
      value |= (byte & 127) << shift;
      shift += 7;
      if (byte > 127) continue;
      if (!isCount) position += value >> 2;
      const count: number = isCount ? value : value & 3;
      isCount = count === 0;
      if (!isCount) {
        positions[size] = position;
        counts[size++] = count;
      }
      value = shift = 0;
    }
  }
  return { positions: positions.subarray(0, size), counts: counts.subarray(0, size) };
}

const EXACT_BELOW = 64;
const STEPS_PER_DOUBLING = 16;

/** A number of words in one byte: exact for short texts, and within about 2% for the rest. */
export function packLength(words: number): number {
  if (words < EXACT_BELOW) return words;
  return Math.min(255, EXACT_BELOW + Math.round(STEPS_PER_DOUBLING * Math.log2(words / EXACT_BELOW)));
}

export function unpackLength(byte: number): number {
  return byte < EXACT_BELOW ? byte : EXACT_BELOW * 2 ** ((byte - EXACT_BELOW) / STEPS_PER_DOUBLING);
}
