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
export const PAGE_CHARACTERS = 20_000;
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

/** Keeps the first matches that fit on a page, each with `context` lines around it, and counts them all. */
export class Matches {
  readonly #pattern: RegExp;
  readonly #context: number;
  readonly #rows: string[] = [];
  #room = PAGE_CHARACTERS;
  #found = 0;
  #shown = 0;
  /** The lines since the last one shown, and how many are still owed to the last match. */
  #before: string[] = [];
  #owed = 0;

  constructor(pattern: string, context = 0) {
    this.#pattern = patternOf(pattern);
    this.#context = context;
  }

  /** `first` is the number of the first of these lines. A file's batches are added in order. */
  add(prefix: string, first: number, lines: readonly string[]): void {
    if (first === 1) [this.#before, this.#owed] = [[], 0];
    const indexes = matchWithTimeLimit(() => lines.map((line) => line.search(this.#pattern)));
    for (const [offset, index] of indexes.entries()) {
      if (index < 0 && this.#context === 0) continue;
      const line = lines[offset] ?? '';
      // As in grep, a dash marks a line that is only context.
      const mark = index < 0 ? '-' : line.length > MATCH_CHARACTERS ? `:${index + 1}` : '';
      const row = `${prefix}${first + offset}${mark}\t${around(line, Math.max(0, index), MATCH_CHARACTERS)}`;
      if (index >= 0) {
        const fits = ++this.#found <= MAX_MATCHES && this.#show([...this.#before.splice(0), row]);
        this.#shown += Number(fits);
        this.#owed = fits ? this.#context : 0;
      } else if (this.#owed-- > 0) this.#show([row]);
      else this.#before = [...this.#before, row].slice(-this.#context);
    }
  }

  #show(rows: string[]): boolean {
    this.#room -= rows.join('\n').length + 1;
    if (this.#room >= 0) this.#rows.push(...rows);
    return this.#room >= 0;
  }

  text(): string {
    if (this.#found === 0) return '[no match]';
    const rest = this.#found - this.#shown;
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
