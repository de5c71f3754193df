/** A segment is the index of a run of consecutive records. It is built whole, and replaced when one of them changes. */
import { sha256 } from '../hash.js';
import { PostingsWriter, packLength } from './postings.js';
import { embeddedText, type Searchable } from './searchable.js';
import { jointHalfOf, jointOf, jointTerm } from './terms.js';
import { wordsOf } from './words.js';

/** Raise it when any text's terms, a stored form or the embedding model changes. Every segment is then built again. */
export const INDEX_VERSION = 2;
export const SEGMENT_RECORDS = 4096;
/** How far apart two messages of a conversation can be, among those of others, and still be neighbours. */
export const NEIGHBOUR_REACH = 255;

/** How much is split into words between two pauses. */
const SLICE_CHARACTERS = 1 << 20;
const EMBEDDING_KEY_BYTES = 12;

/** A term's postings so far, and how often the record that is being added has it. */
interface Tally {
  writer: PostingsWriter;
  count: number;
}

export class SegmentBuilder {
  /** For each record, as `packLength` gives it. */
  readonly lengths: number[] = [];
  /** For each record, the hash under which its vector is filed. Null if it has no text. */
  readonly embeddingKeys: (Buffer | null)[] = [];
  readonly #tallies = new Map<string, Tally>();
  readonly #joints: Tally[] = [];
  readonly #pause: () => Promise<unknown>;
  #sincePause = 0;
  /** Of the record that is being added. */
  #counted: Tally[] = [];
  #length = 0;

  /** `pause` is awaited often, so that a huge text does not block the process. */
  constructor(pause: () => Promise<unknown>) {
    this.#pause = pause;
  }

  async add(record: Searchable): Promise<void> {
    for (const field of ['speaker', 'title', 'text', 'summary'] as const) {
      let jointHalf: number | null = null;
      for (const slice of slicesOf(record[field])) {
        // A summary adds only what the text lacks. Otherwise a short message, which its summary repeats, would count twice.
        jointHalf = this.#countWords(slice, jointHalf, field === 'summary');
        this.#sincePause += slice.length;
        if (this.#sincePause < SLICE_CHARACTERS) continue;
        this.#sincePause = 0;
        await this.#pause();
      }
    }
    for (const tally of this.#counted) {
      tally.writer.add(this.lengths.length, tally.count);
      tally.count = 0;
    }
    this.lengths.push(packLength(this.#length));
    [this.#counted, this.#length] = [[], 0];
    const embedded = embeddedText(record);
    this.embeddingKeys.push(embedded === '' ? null : sha256(embedded).subarray(0, EMBEDDING_KEY_BYTES));
  }

  /** Each term, and its postings in their stored form. */
  postings(): [string, Buffer][] {
    return [...this.#tallies].map(([term, { writer }]) => [term, writer.bytes()]);
  }

  /** Takes the joint half of the word before the text, and returns that of its last word. */
  #countWords(text: string, before: number | null, onlyNew: boolean): number | null {
    for (const word of wordsOf(text)) {
      if (this.#count(this.#tallyOf(word.stem), onlyNew)) this.#length++;
      if (word.pair !== null) this.#count(this.#tallyOf(word.pair), onlyNew);
      const half = jointHalfOf(word);
      if (before !== null && half !== null) {
        const joint = jointOf(before, half);
        this.#joints[joint] ??= this.#tallyOf(jointTerm(joint));
        this.#count(this.#joints[joint], true);
      }
      before = half;
    }
    return before;
  }

  #count(tally: Tally, onlyNew: boolean): boolean {
    if (tally.count === 0) this.#counted.push(tally);
    else if (onlyNew) return false;
    tally.count++;
    return true;
  }

  #tallyOf(term: string): Tally {
    let tally = this.#tallies.get(term);
    if (tally === undefined) {
      tally = { writer: new PostingsWriter(), count: 0 };
      this.#tallies.set(term, tally);
    }
    return tally;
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
