import { serviceError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { INDEX_FILE, RESULTS_FILE } from '../../core/jobs/folder-marker.js';
import type { Cursors, FileCursor } from '../../db/batch/generations.js';
import { readFinishedGroups } from '../../db/batch/groups.js';
import { getRevision, type Revision } from '../../db/batch/passes.js';
import { PAGE_RECORDS, readFinished, readHeading } from '../../db/batch/results.js';
import type { Db } from '../../db/postgres/query.js';
import { FORMAT, indexLine, inFormat, resultHead, resultLine, summaryHead, summaryLine } from './format.js';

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
  readonly #format: number;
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

  private constructor(db: Db, { generation, files }: Cursors, revision: Revision) {
    this.#format = generation.format;
    this.#db = db;
    this.revision = revision;
    this.#paths = new Map(files.map((file) => [file.source, file.path]));
  }

  /** The cursor of a finished job. It counts the records and then, past them, the groups. */
  get end(): number {
    return this.revision.records.total + (this.revision.groups?.total ?? 0);
  }

  /** Everything that is finished from `start` on, up to the first record or group that is not. */
  async *from(start: number): AsyncGenerator<Page> {
    let ahead: Promise<Page> | undefined;
    for (let cursor = start; ; ) {
      const page = await (ahead ?? this.#page(cursor));
      if (page.end === cursor) return;
      // A full page is seldom the last, so Postgres gets the next ready while this one is used.
      ahead = page.end - cursor === PAGE_RECORDS ? this.#page(page.end) : undefined;
      ahead?.catch(() => {});
      cursor = page.end;
      yield page;
    }
  }

  #page(cursor: number): Promise<Page> {
    return cursor < this.revision.records.total ? this.#records(cursor) : this.#groups(cursor);
  }

  async #records(cursor: number): Promise<Page> {
    const records = await readFinished(this.#db, this.revision.records.id, cursor);
    const lines = new Map<string, Line[]>();
    const add = (path: string, index: number, text: string): void => {
      const ofFile = lines.get(path) ?? [];
      ofFile.push({ index, bytes: Buffer.from(text) });
      lines.set(path, ofFile);
    };
    for (const record of records.map((each) => inFormat(this.#format, each))) {
      add(RESULTS_FILE, record.index, resultLine(record));
      add(this.#summariesOf(record.source), record.index, summaryLine(record));
    }
    return { end: cursor + records.length, lines };
  }

  async #groups(cursor: number): Promise<Page> {
    const { records, groups } = this.revision;
    const finished =
      groups === undefined ? [] : await readFinishedGroups(this.#db, groups.id, cursor - records.total);
    const lines = finished.map((group) => ({
      index: group.first,
      bytes: Buffer.from(indexLine(inFormat(this.#format, group), this.#summariesOf(group.source))),
    }));
    return { end: cursor + finished.length, lines: new Map([[INDEX_FILE, lines]]) };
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
