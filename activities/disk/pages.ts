import type { Db } from '../../db/connection.js';
import type { Cursors, FileCursor } from '../../db/generations.js';
import { getRevision, type Revision } from '../../db/passes.js';
import { readFinished, readHeading } from '../../db/results.js';
import { serviceError } from '../../schema/errors.js';
import { RESULTS_FILE } from '../../schema/folder.js';
import { sha256 } from '../../schema/hash.js';
import { FORMAT, resultHead, resultLine, summaryHead, summaryLine } from './format.js';

const TAIL_BYTES = 256;

export interface Line {
  /** The record that it is for. */
  index: number;
  bytes: Buffer;
}

/** Some consecutive records, as the lines that each file gains by them. */
export interface Page {
  /** The cursor after these records. */
  end: number;
  lines: Map<string, Line[]>;
}

/** What a generation's files should hold. Publishing, rewriting and checkpoints all read it from here. */
export class Pages {
  readonly revision: Revision;
  readonly #db: Db;
  readonly #paths: Map<string | null, string>;

  static async open(db: Db, cursors: Cursors): Promise<Pages> {
    if (cursors.generation.format > FORMAT) {
      throw serviceError(
        'format-newer',
        'A later release of Stint wrote this output folder.',
        'Upgrade this worker.',
      );
    }
    return new Pages(db, cursors, await getRevision(db, cursors.generation.revisionId));
  }

  private constructor(db: Db, { files }: Cursors, revision: Revision) {
    this.#db = db;
    this.revision = revision;
    this.#paths = new Map(files.map((file) => [file.source, file.path]));
  }

  /** Every finished record from `start` on, up to the first that is not. */
  async *from(start: number): AsyncGenerator<Page> {
    for (let cursor = start; ; ) {
      const records = await readFinished(this.#db, this.revision.records.id, cursor);
      if (records.length === 0) return;
      const lines = new Map<string, Line[]>();
      const add = (path: string, index: number, text: string): void => {
        const ofFile = lines.get(path) ?? [];
        ofFile.push({ index, bytes: Buffer.from(text) });
        lines.set(path, ofFile);
      };
      for (const record of records) {
        add(RESULTS_FILE, record.index, resultLine(record));
        add(this.#summariesOf(record.source), record.index, summaryLine(record));
      }
      cursor += records.length;
      yield { end: cursor, lines };
    }
  }

  /** How the lines of an unfinished record will begin, by file. */
  async heads(index: number): Promise<Map<string, Buffer>> {
    const heading = await readHeading(this.#db, this.revision.records.id, index);
    if (heading === undefined) return new Map();
    return new Map([
      [RESULTS_FILE, Buffer.from(resultHead(heading))],
      [this.#summariesOf(heading.source), Buffer.from(summaryHead(heading))],
    ]);
  }

  #summariesOf(source: string): string {
    const path = this.#paths.get(source);
    if (path === undefined) throw new Error('The ledger has a record whose source has no summaries file.');
    return path;
  }
}

export function joinLines(lines: Line[]): Buffer {
  return Buffer.concat(lines.map((line) => line.bytes));
}

/** The hash is chained line by line, so it does not depend on how lines were batched. */
export function chain(hash: Buffer, lines: Line[]): Buffer {
  return lines.reduce((sofar, line) => sha256(sofar, line.bytes), hash);
}

export function advance(cursor: FileCursor, lines: Line[]): FileCursor {
  return {
    path: cursor.path,
    records: cursor.records + lines.length,
    bytes: lines.reduce((sum, line) => sum + line.bytes.length, cursor.bytes),
    hash: chain(cursor.hash, lines),
    tail: Buffer.from(lines.at(-1)?.bytes.subarray(-TAIL_BYTES) ?? cursor.tail),
  };
}

/** Whether a crash could have left `found` while writing `expected`: each byte is right, or still zero. */
export function isTorn(found: Buffer, expected: Buffer): boolean {
  return found.every((byte, at) => byte === 0 || byte === expected[at]);
}
