/** A segment is the index of a run of consecutive records. It is built whole, and replaced when one of them changes. */
import { sha256 } from '../hash.js';
import { PostingsWriter, packLength } from './postings.js';
import { embeddedText, type Searchable } from './searchable.js';
import { countTerms } from './words.js';

/** Raise it when any text's terms, a stored form or the embedding model changes. Every segment is then built again. */
export const INDEX_VERSION = 2;
export const SEGMENT_RECORDS = 4096;
/** How far apart two messages of a conversation can be, among those of others, and still be neighbours. */
export const NEIGHBOUR_REACH = 255;

const BUCKETS = 512;
/** How much is split into words between two pauses. */
const SLICE_CHARACTERS = 1 << 20;
const EMBEDDING_KEY_BYTES = 12;

/** A segment's terms are stored a few dozen to a row, since a row for each would cost more than the postings. */
export function bucketOf(term: string): number {
  let hash = 0;
  for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193) + 1;
  return ((hash ^ (hash >>> 15)) >>> 0) % BUCKETS;
}

export class SegmentBuilder {
  readonly postings = new Map<string, PostingsWriter>();
  /** For each record, as `packLength` gives it. */
  readonly lengths: number[] = [];
  /** For each record, the hash under which its vector is filed. Null if it has no text. */
  readonly embeddingKeys: (Buffer | null)[] = [];
  readonly #pause: () => Promise<unknown>;
  #sincePause = 0;

  /** `pause` is awaited often, so that a huge text does not block the process. */
  constructor(pause: () => Promise<unknown>) {
    this.#pause = pause;
  }

  async add(record: Searchable): Promise<void> {
    const counts = new Map<string, number>();
    let length = countTerms(record.speaker, counts) + countTerms(record.title, counts);
    for (const slice of slicesOf(record.text)) {
      length += countTerms(slice, counts);
      this.#sincePause += slice.length;
      if (this.#sincePause < SLICE_CHARACTERS) continue;
      this.#sincePause = 0;
      await this.#pause();
    }
    // A summary adds only what the text lacks. Otherwise a short message, which its summary repeats, would count twice.
    const summarised = new Map<string, number>();
    countTerms(record.summary, summarised);
    for (const [term, count] of summarised) {
      if (counts.has(term)) continue;
      counts.set(term, count);
      length += count;
    }

    for (const [term, count] of counts) {
      let writer = this.postings.get(term);
      if (writer === undefined) {
        writer = new PostingsWriter();
        this.postings.set(term, writer);
      }
      writer.add(this.lengths.length, count);
    }
    this.lengths.push(packLength(length));
    const embedded = embeddedText(record);
    this.embeddingKeys.push(embedded === '' ? null : sha256(embedded).subarray(0, EMBEDDING_KEY_BYTES));
  }
}

/** Cuts only where no word can be. */
function* slicesOf(text: string): Generator<string> {
  const gap = /[\s,.。]/g;
  for (let from = 0; from < text.length; ) {
    gap.lastIndex = from + SLICE_CHARACTERS;
    const to = gap.exec(text)?.index ?? text.length;
    yield text.slice(from, to);
    from = to;
  }
}

interface Placed {
  source: string;
  conversation: string | null;
  role: string | null;
}

/** Rows with neither a conversation nor a speaker, such as tickets, have nothing to do with those beside them. */
export function isMessage({ conversation, role }: Omit<Placed, 'source'>): boolean {
  return conversation !== null || role !== null;
}

/** For each record, how far back the message before it in its conversation is, or 0. */
export function linksOf(records: Placed[]): number[] {
  const latest = new Map<string, number>();
  return records.map((record, at) => {
    if (!isMessage(record)) return 0;
    const key = `${record.source}\0${record.conversation}`;
    const distance = at - (latest.get(key) ?? at);
    latest.set(key, at);
    return distance > NEIGHBOUR_REACH ? 0 : distance;
  });
}

/** One field of every record of a segment, for filtering: each record's code is the place of its value. */
export interface Facet<Value> {
  values: Value[];
  codes: number[];
}

export function facetOf<Value>(all: Value[]): Facet<Value> {
  const places = new Map<Value, number>();
  const codes = all.map((value) => places.get(value) ?? places.set(value, places.size).size - 1);
  return { values: [...places.keys()], codes };
}
