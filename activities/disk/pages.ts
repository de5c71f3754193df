import { serviceError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { INDEX_FILE, RESULTS_FILE, stepFile } from '../../core/jobs/folder-marker.js';
import { sum } from '../../core/text/counts.js';
import type { Cursors, FileCursor } from '../../db/batch/generations.js';
import { readFinishedGroups } from '../../db/batch/groups.js';
import type { Pass } from '../../db/batch/passes.js';
import {
  getRevision,
  indexPass,
  publishedPasses,
  type Revision,
  resultsPass,
} from '../../db/batch/passes.js';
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

  /** The cursor counts the rows of every published pass, one after another. This is its end, as far as is known. */
  get end(): number {
    return sum(publishedPasses(this.revision), (pass) => pass.total);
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

  async #page(cursor: number): Promise<Page> {
    const lines = new Map<string, Line[]>();
    const place = this.#placeOf(cursor);
    if (place === undefined) return { end: cursor, lines };
    const { pass, index } = place;
    const add = (path: string, row: number, bytes: Buffer): void => {
      const ofFile = lines.get(path) ?? [];
      ofFile.push({ index: row, bytes });
      lines.set(path, ofFile);
    };
    if (pass === indexPass(this.revision)) {
      const groups = await readFinishedGroups(this.#db, pass, index);
      for (const group of groups)
        add(
          INDEX_FILE,
          group.first,
          Buffer.from(indexLine(inFormat(this.#format, group), this.#summariesOf(group.source))),
        );
      return { end: cursor + groups.length, lines };
    }
    const rows = await readFinished(this.#db, pass, index);
    const paths = this.#jsonFilesOf(pass);
    for (const row of rows.map((each) => inFormat(this.#format, each))) {
      const bytes = Buffer.from(resultLine(row));
      for (const path of paths) add(path, row.index, bytes);
      if (pass.name === null) add(this.#summariesOf(row.source), row.index, Buffer.from(summaryLine(row)));
    }
    return { end: cursor + rows.length, lines };
  }

  #placeOf(cursor: number): { pass: Pass; index: number } | undefined {
    let index = cursor;
    for (const pass of publishedPasses(this.revision)) {
      if (index < pass.total) return { pass, index };
      index -= pass.total;
    }
    return undefined;
  }

  #jsonFilesOf(pass: Pass): string[] {
    return [
      ...(pass.name === null ? [] : [stepFile(pass.name)]),
      ...(pass === resultsPass(this.revision) ? [RESULTS_FILE] : []),
    ];
  }

  /** How the lines of the unfinished row at a cursor will begin, by file. */
  async heads(cursor: number): Promise<Map<string, Line>> {
    const place = this.#placeOf(cursor);
    if (place === undefined || place.pass === indexPass(this.revision)) return new Map();
    const { pass, index } = place;
    const heading = await readHeading(this.#db, pass.id, index);
    if (heading === undefined) return new Map();
    const heads = new Map(
      this.#jsonFilesOf(pass).map((path) => [path, { index, bytes: Buffer.from(resultHead(heading)) }]),
    );
    if (pass.name === null)
      heads.set(this.#summariesOf(heading.source), { index, bytes: Buffer.from(summaryHead(heading)) });
    return heads;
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
