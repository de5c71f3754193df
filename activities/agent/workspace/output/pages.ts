import { clip } from '../../../../core/text/clip.js';
import { counted } from '../../../../core/text/counts.js';
import type { Outcome } from '../types.js';
import { pagedOutcome, Refusal, refusedOrThrow } from './outcome.js';
import { matchWithTimeLimit, patternOf } from './pattern.js';

interface Range {
  from?: number | undefined;
  to?: number | undefined;
  /** Where in the first line to start, counted from 1. */
  column?: number | undefined;
}

/** Leaves room, within the limit of a shaped page, for the closing line. */
export const PAGE_CHARACTERS = 9000;
const MATCH_CHARACTERS = 240;
const MAX_MATCHES = 100;

export function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** Takes a text's lines in order, and keeps those of the range that fit on a page. */
export class Page {
  readonly #range: Range;
  readonly #rows: string[] = [];
  #room = PAGE_CHARACTERS;
  #seen = 0;
  #next: string | null = null;

  constructor(range: Range) {
    if ((range.to ?? Infinity) < (range.from ?? 1)) throw new Refusal('bad-input', '`to` is before `from`.');
    this.#range = range;
  }

  get full(): boolean {
    return this.#next !== null;
  }

  add(line: string): void {
    const { from = 1, to = Infinity, column = 1 } = this.#range;
    const number = ++this.#seen;
    if (number < from || this.full) return;
    const start = number === from ? column - 1 : 0;
    const row = `${number}\t${line.slice(start)}`;
    if (number > to || (row.length >= this.#room && this.#rows.length > 0)) this.#next = `from ${number}`;
    else if (row.length >= this.#room) {
      this.#rows.push(row.slice(0, this.#room));
      this.#next = `from ${number}, column ${start + this.#room - `${number}\t`.length + 1}`;
    } else {
      this.#rows.push(row);
      this.#room -= row.length + 1;
    }
  }

  /** `size` describes the whole, for a text that was not read to its end. */
  text(size = counted(this.#seen, 'line')): string {
    if (this.#seen === 0) return '[empty]';
    if (this.#rows.length === 0) throw new Refusal('bad-input', `It has only ${size}.`);
    return [...this.#rows, ...(this.full ? [`[${size} in all; more ${this.#next}]`] : [])].join('\n');
  }
}

/** The part of a long line that surrounds a position. */
export function around(line: string, index: number, length: number): string {
  const start = line.length <= length ? 0 : Math.max(0, index - Math.floor(length / 3));
  return start === 0
    ? clip(line, length)
    : clip(`…${line.slice(start, start + length)}`.toWellFormed(), length);
}

/** Keeps the first matches that fit on a page, and counts them all. */
export class Matches {
  readonly #pattern: RegExp;
  readonly #rows: string[] = [];
  #room = PAGE_CHARACTERS;
  #found = 0;

  constructor(pattern: string) {
    this.#pattern = patternOf(pattern);
  }

  add(prefix: string, first: number, lines: readonly string[]): void {
    const indexes = matchWithTimeLimit(() => lines.map((line) => line.search(this.#pattern)));
    for (const [offset, index] of indexes.entries()) {
      if (index < 0 || ++this.#found > MAX_MATCHES) continue;
      const line = lines[offset] ?? '';
      const column = line.length > MATCH_CHARACTERS ? `:${index + 1}` : '';
      const row = `${prefix}${first + offset}${column}\t${around(line, index, MATCH_CHARACTERS)}`;
      this.#room -= row.length + 1;
      if (this.#room >= 0) this.#rows.push(row);
    }
  }

  text(): string {
    if (this.#found === 0) return '[no match]';
    const rest = this.#found - this.#rows.length;
    return [
      ...this.#rows,
      ...(rest > 0 ? [`[${counted(rest, 'more matching line')}; narrow the search]`] : []),
    ].join('\n');
  }
}

function attempt(tried: string, work: () => string): Outcome {
  try {
    return pagedOutcome(tried, work());
  } catch (error) {
    return refusedOrThrow(tried, error);
  }
}

export function readOutput(output: string, range: Range = {}): Outcome {
  return attempt('read output', () => {
    const page = new Page(range);
    for (const line of linesOf(output)) page.add(line);
    return page.text();
  });
}

export function searchOutput(output: string, pattern: string): Outcome {
  return attempt(`search output for ${pattern}`, () => {
    const matches = new Matches(pattern);
    matches.add('', 1, linesOf(output));
    return matches.text();
  });
}
