import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import type { FileSegment } from '../../db/batch/file-segments.js';
import type { OutputFile } from '../../db/batch/generations.js';
import { type Discrepancy, LEDGER_BEHIND } from '../../schema/jobs/status.js';
import { readAt, unlessMissing, withFile } from '../disk/io.js';
import { chain, isTorn, joinLines, type Line } from '../disk/pages.js';
import { excerpts, shorten } from './excerpt.js';

const MOST_DISCREPANCIES = 20;
const CHUNK = 1 << 16;
const LONGEST_LINE = 64 << 20;
const NEWLINE = 0x0a;

/** Compares one file with the lines that the ledger says it holds, which are fed to it in order. */
export class FileCheck {
  readonly discrepancies: Discrepancy[] = [];
  /** Bytes past the cursor that were left by a crash or by a write in progress. */
  tornBytes = 0;
  readonly #claim: OutputFile;
  readonly #path: string;
  /** Measured between reading the cursor and reading results, so every byte within it has a finished record. */
  readonly #size: number;
  /** How far the ledger's lines have got, and their hash up to the cursor. */
  #bytes: number;
  #hash: Buffer;
  /** Where the next line should be on disk. It differs from `#bytes` after a line is lost or added. */
  #position: number;
  #givenUp = false;
  readonly #start: number;
  readonly #segmentHash = createHash('sha256');

  constructor(claim: OutputFile, path: string, size: number | null, scope: 'full' | 'incremental') {
    this.#claim = claim;
    this.#path = path;
    this.#size = size ?? 0;
    this.#bytes = scope === 'full' ? 0 : claim.checkedBytes;
    this.#hash = scope === 'full' ? Buffer.alloc(0) : claim.checkedHash;
    this.#start = this.#bytes;
    this.#position = this.#bytes;
    if (size === null) this.#giveUp(null, 'file missing', this.#extent(), 'no file');
    else if (size < this.#position) this.#giveUp(null, 'file cut short', this.#extent(), `${size} bytes`);
  }

  /** Whether there are bytes on disk still to be accounted for. */
  get hasMore(): boolean {
    return !this.#givenUp && this.#position < this.#size;
  }

  /** The claimed bytes that were compared. Call it once, after `end`. */
  segment(): FileSegment {
    return { path: this.#claim.path, start: this.#start, end: this.#bytes, hash: this.#segmentHash.digest() };
  }

  async feed(lines: Line[]): Promise<void> {
    let claimedCount = 0;
    for (const line of lines) {
      if (this.#bytes >= this.#claim.bytes) break;
      this.#bytes += line.bytes.length;
      claimedCount++;
    }
    const claimed = lines.slice(0, claimedCount);
    this.#hash = chain(this.#hash, claimed);
    if (this.#givenUp || (claimedCount === 0 && !this.hasMore)) return;
    await this.#withFile(async (file) => {
      await this.#compareClaimed(file, claimed);
      await this.#compareUnclaimed(file, lines.slice(claimedCount));
    });
  }

  /**
   * Call after the last line. What is left on disk has no finished record behind it, so it may only be
   * zeros, or the start of the next line; and once the job is complete (`head` null), nothing at all.
   */
  async end(next: { index: number | null; head: Buffer | null }): Promise<void> {
    if (this.#bytes !== this.#claim.bytes || !this.#hash.equals(this.#claim.hash)) {
      this.discrepancies.push({
        file: 'ledger',
        record: null,
        problem: `the results no longer match the cursor of ${this.#claim.path}`,
        claimed: `${this.#claim.bytes} bytes with hash ${this.#claim.hash.toString('hex', 0, 6)}`,
        found: `${this.#bytes} bytes with hash ${this.#hash.toString('hex', 0, 6)}`,
      });
    }
    if (!this.hasMore) return;
    await this.#withFile(async (file) => {
      const start = this.#position;
      for (let at = start; at < this.#size; at += CHUNK) {
        if (next.head !== null && isTorn(await this.#read(file, at, CHUNK), next.head.subarray(at - start)))
          continue;
        const found = await this.#lineAt(file, start);
        const isNextLine = next.head?.length && found.subarray(0, next.head.length).equals(next.head);
        const problem = isNextLine ? LEDGER_BEHIND : 'bytes that this job did not write';
        return this.#giveUp(next.index, problem, 'the end of the file', shorten(found));
      }
      this.tornBytes += this.#size - start;
    });
  }

  /** Up to the cursor the file must equal the ledger. */
  async #compareClaimed(file: FileHandle, lines: Line[]): Promise<void> {
    const expected = joinLines(lines);
    this.#segmentHash.update(expected);
    if ((await this.#read(file, this.#position, expected.length)).equals(expected)) {
      this.#position += expected.length;
      return;
    }
    for (let at = 0; at < lines.length && !this.#givenUp; ) at += await this.#compareLine(file, lines, at);
  }

  /** Returns how many of the ledger's lines it accounted for. */
  async #compareLine(file: FileHandle, lines: Line[], at: number): Promise<number> {
    const line = lines[at] as Line;
    const here = await this.#read(file, this.#position, line.bytes.length);
    if (here.equals(line.bytes)) {
      this.#position += here.length;
      return 1;
    }
    if (here.equals(line.bytes.subarray(0, here.length))) {
      this.#giveUp(
        line.index,
        'file cut short',
        this.#extent(),
        `${this.#size} bytes, ending before this record's line does`,
      );
      return 0;
    }

    const found = await this.#lineAt(file, this.#position);
    const skipped = lines.findIndex((later, place) => place > at && later.bytes.equals(found)) - at;
    if (skipped > 0) {
      const problem = skipped === 1 ? 'line missing' : `${skipped} lines missing`;
      this.#report(
        line.index,
        problem,
        shorten(line.bytes),
        `the line of record ${lines[at + skipped]?.index}`,
      );
      return skipped;
    }
    const isExtra = (await this.#read(file, this.#position + found.length, line.bytes.length)).equals(
      line.bytes,
    );
    // A changed byte can be a line break, made or lost. Then the next line is still where it was.
    const following = lines[at + 1]?.bytes;
    const inPlace =
      following && (await this.#read(file, this.#position + here.length, following.length)).equals(following);
    const taken = inPlace && !isExtra ? here : found;
    this.#position += taken.length;
    this.#report(line.index, isExtra ? 'foreign line' : 'line changed', ...excerpts(line.bytes, taken));
    return isExtra ? 0 : 1;
  }

  /** Past the cursor each byte is the one that publishing would write there, or a zero left by a crash. */
  async #compareUnclaimed(file: FileHandle, lines: Line[]): Promise<void> {
    if (!this.hasMore) return;
    const onDisk = await this.#read(
      file,
      this.#position,
      lines.reduce((sum, line) => sum + line.bytes.length, 0),
    );
    let offset = 0;
    for (const line of lines) {
      if (!isTorn(onDisk.subarray(offset, offset + line.bytes.length), line.bytes)) {
        const found = await this.#lineAt(file, this.#position + offset);
        return this.#giveUp(line.index, 'bytes that this job did not write', ...excerpts(line.bytes, found));
      }
      offset += line.bytes.length;
    }
    this.#position += onDisk.length;
    this.tornBytes += onDisk.length;
  }

  async #withFile(use: (file: FileHandle) => Promise<void>): Promise<void> {
    if ((await unlessMissing(withFile(this.#path, 'r', use))) === null) {
      this.#giveUp(null, 'file missing', this.#extent(), 'no file');
    }
  }

  #read(file: FileHandle, position: number, length: number): Promise<Buffer> {
    return readAt(file, position, Math.min(length, this.#size - position));
  }

  async #lineAt(file: FileHandle, position: number): Promise<Buffer> {
    for (let length = 4096; ; length *= 4) {
      const bytes = await this.#read(file, position, length);
      const end = bytes.indexOf(NEWLINE);
      if (end !== -1) return bytes.subarray(0, end + 1);
      if (bytes.length < length || length >= LONGEST_LINE) return bytes;
    }
  }

  #extent(): string {
    return `${this.#claim.records} lines in ${this.#claim.bytes} bytes`;
  }

  #report(record: number | null, problem: string, claimed: string, found: string): void {
    const full = this.discrepancies.length + 1 >= MOST_DISCREPANCIES;
    const said = full ? `${problem}; the rest of the file was not compared` : problem;
    this.discrepancies.push({ file: this.#claim.path, record, problem: said, claimed, found });
    this.#givenUp ||= full;
  }

  #giveUp(record: number | null, problem: string, claimed: string, found: string): void {
    this.#report(record, problem, claimed, found);
    this.#givenUp = true;
  }
}
