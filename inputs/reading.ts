import { type StintError, usageError } from '../core/errors.js';
import { megabytes } from './limits.js';
import type { Draft, FileReport, InputOptions } from './types.js';

const UNITS: Record<string, string> = { xlsx: 'row', parquet: 'row', postgres: 'row', items: 'item' };

/** An input that is one table and no file: a program's items, or the rows of a query. */
export interface LoneTable {
  reading: Reading;
  drafts: AsyncIterable<Draft[]>;
  /** The remedy, should it have no rows. */
  ifEmpty: string;
}

/** The state of reading one file: the options, and the report of what was read and skipped. */
export class Reading {
  readonly options: InputOptions;
  readonly report: FileReport;
  readonly warnings: string[] = [];
  #warnedOfBadRow = false;

  constructor(source: string, options: InputOptions) {
    this.options = options;
    this.report = {
      source,
      format: '',
      records: 0,
      conversations: null,
      textField: null,
      idField: null,
      guessed: false,
      skipped: [],
    };
  }

  get source(): string {
    return this.report.source;
  }

  skip(reason: string, count = 1): void {
    if (count === 0) return;
    const known = this.report.skipped.find((entry) => entry.reason === reason);
    if (known) known.count += count;
    else this.report.skipped.push({ reason, count });
  }

  warn(message: string): void {
    const warning = `${this.source}: ${message}`;
    if (!this.warnings.includes(warning)) this.warnings.push(warning);
  }

  /** Names a line of the file, or a row where the format has no lines. */
  place(line: number): string {
    return `${UNITS[this.report.format] ?? 'line'} ${line}`;
  }

  /** Throws, unless --skip-bad says to count the row and go on. */
  badRow(line: number, cause: string, fix = 'Fix it'): void {
    if (!this.options.skipBad) {
      throw usageError(
        'input-malformed',
        `${this.source}, ${this.place(line)}: ${cause}.`,
        `${fix}, or pass --skip-bad to leave out what is malformed.`,
      );
    }
    this.skip('malformed rows');
    if (!this.#warnedOfBadRow) this.warn(`the first malformed row is at ${this.place(line)}: ${cause}.`);
    this.#warnedOfBadRow = true;
  }

  tooLarge(line: number, limit: number): StintError {
    return usageError(
      'input-limit',
      `${this.source}, ${this.place(line)}: this record is larger than the limit of ${megabytes(limit)}.`,
      'Split the record or remove it. If it is not really that large, look for a missing quote or line break.',
    );
  }
}
