/** Puts a page's text in reading order. A PDF says only where text is drawn, and may draw it in any order. */
import { sum } from '../../../core/text/counts.js';
import type { Span } from './pdf-spans.js';

/** A line of a column, or a row of a table with tabs between its cells. */
export interface Line {
  text: string;
  y: number;
  size: number;
}

/** Spans on one baseline, from left to right. */
type Row = Span[];

/** Distances, in ems. */
const WORD_GAP = 0.12;
const CELL_GAP = 0.95;
const SAME_LINE = 0.5;
const LINE_STEP = 1.45;

const PROSE_LINES = 3;
const PROSE_EMS = 9;
/** Drawing goes from one column to the other once, and again for a footnote or a page number. */
const MOST_CROSSINGS = 4;
const RIGHT_TO_LEFT = /[\p{Script=Hebrew}\p{Script=Arabic}]/gu;

export function linesOf(spans: Span[]): Line[] {
  const angles = [...new Set(spans.map(({ angle }) => angle))];
  return angles
    .map((angle) => spans.filter((span) => span.angle === angle))
    .sort((a, b) => lengthOf(b) - lengthOf(a))
    .flatMap((turned) => inColumnOrder(rowsOf(phrasesOf(turned))))
    .map((row) => {
      const { y, size } = longestOf(row);
      return { text: textOf(row), y, size };
    });
}

/** Joins each span to the one drawn before it, if it carries on the same line. */
function phrasesOf(spans: Span[]): Span[] {
  return runsOf(spans, (last, span) => {
    const em = Math.max(span.size, last.size);
    return Math.abs(span.y - last.y) < SAME_LINE * em && gapBetween(last, span) < CELL_GAP * em;
  }).map((phrase) => ({ ...merged(phrase), text: textOf(phrase) }));
}

function rowsOf(phrases: Span[]): Row[] {
  return runsOf(
    phrases.toSorted((a, b) => a.y - b.y),
    (last, phrase, [first = last]) => phrase.y - first.y < SAME_LINE * Math.min(first.size, phrase.size),
  ).map((row) => row.sort((a, b) => a.left - b.left));
}

/** Reads columns of prose one after the other. Whatever else stands side by side is a table, and stays in rows. */
function inColumnOrder(rows: Row[]): Row[] {
  const columns = findColumns(rows);
  if (columns === undefined) return rowsOf(withWholeCells(rows.flat()));
  const { start, end, x } = columns;
  const sides = sidesOf(rows.slice(start, end), x);
  if (isRightToLeft(sides.flat())) sides.reverse();
  return [rows.slice(0, start), ...sides.map(rowsOf), rows.slice(end)].flatMap(inColumnOrder);
}

/** The longest run of rows that has prose on both sides of a gutter. */
function findColumns(rows: Row[]): { start: number; end: number; x: number } | undefined {
  const starts = new Map<number, number>();
  for (const span of rows.flat().filter(isProseLine)) {
    const x = Math.floor(span.left) - 1;
    starts.set(x, (starts.get(x) ?? 0) + 1);
  }
  const gutters = [...starts].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, 12);
  let best: { start: number; end: number; x: number } | undefined;
  for (const [x] of gutters) {
    let start = 0;
    for (let end = 0; end <= rows.length; end++) {
      if (rows[end]?.every(({ left, right }) => right <= x || left >= x)) continue;
      const isLonger = end - start > (best ? best.end - best.start : 0);
      if (isLonger && areColumns(sidesOf(rows.slice(start, end), x))) best = { start, end, x };
      start = end + 1;
    }
  }
  return best;
}

function sidesOf(rows: Row[], x: number): Span[][] {
  const spans = rows.flat();
  return [spans.filter(({ left }) => left < x), spans.filter(({ left }) => left >= x)];
}

/** A table may hold prose too, but it is drawn a row at a time, and its cells are not the middles of sentences. */
function areColumns(sides: Span[][]): boolean {
  const isProse = sides.every((side) => {
    const rows = rowsOf(side);
    const prose = rows.filter((row) => row.every(isProseLine)).length;
    return prose >= PROSE_LINES && prose >= 0.4 * rows.length;
  });
  if (!isProse) return false;
  const left = new Set(sides[0]);
  const drawn = sides.flat().sort((a, b) => a.order - b.order);
  const crossings = drawn.filter((span, turn) => left.has(span) !== left.has(drawn[turn - 1] ?? span)).length;
  if (crossings <= Math.min(MOST_CROSSINGS, drawn.length / 8 + 1)) return true;
  const continuing = drawn.filter(({ text }) => /^\p{Ll}/u.test(text)).length;
  return crossings > 0.8 * drawn.length && continuing > 0.5 * drawn.length;
}

/** Puts the lines of each wrapped cell together, so that a table's row is one line. */
function withWholeCells(phrases: Span[]): Span[] {
  const cells = runsOf(
    phrases.toSorted((a, b) => a.order - b.order),
    (above, span) =>
      span.y > above.y &&
      span.y - above.y < LINE_STEP * span.size &&
      gapBetween(above, span) < 0 &&
      (isProseLine(above) || /^\p{Ll}/u.test(span.text)),
  ).map((lines) => ({ lines, top: lines[0]?.y ?? 0, bottom: lines.at(-1)?.y ?? 0, ...merged(lines) }));
  const tableRows = runsOf(
    cells,
    (_, cell, row) =>
      row.every((other) => gapBetween(other, cell) > 0) &&
      row.some((other) => cell.top < other.bottom + cell.size / 2 && cell.bottom > other.top - cell.size / 2),
  );
  return tableRows.flatMap((row, position) => {
    const top = Math.min(...row.map((cell) => cell.top));
    const bottom = Math.max(...row.map((cell) => cell.bottom));
    // Where what follows stands beside these lines too, the table is drawn a column at a time and they are rows.
    const isWhole =
      row.length > 1 && !tableRows[position + 1]?.some((next) => next.top > top && next.top <= bottom);
    if (!isWhole) return row.flatMap(({ lines }) => lines);
    return row.map((cell) => ({ ...cell, y: top, text: cell.lines.map(({ text }) => text).join(' ') }));
  });
}

/** Cuts a list wherever an item does not continue the run before it. */
function runsOf<Item>(items: Item[], continues: (last: Item, item: Item, run: Item[]) => boolean): Item[][] {
  const runs: Item[][] = [];
  for (const item of items) {
    const run = runs.at(-1) ?? [];
    const last = run.at(-1);
    if (last !== undefined && continues(last, item, run)) run.push(item);
    else runs.push([item]);
  }
  return runs;
}

/** The longest of the spans, widened to cover them all. */
function merged(spans: Span[]): Span {
  return {
    ...longestOf(spans),
    left: spans.reduce((least, { left }) => Math.min(least, left), Infinity),
    right: spans.reduce((most, { right }) => Math.max(most, right), -Infinity),
  };
}

/** Chinese and Japanese are written without spaces. */
function isProseLine({ text, left, right, size }: Span): boolean {
  return right - left >= PROSE_EMS * size && /\S \S+ \S+ \S|[\u3040-\u9fff]{6}/.test(text);
}

function textOf(spans: Span[]): string {
  const ordered = isRightToLeft(spans) ? spans.toSorted((a, b) => b.left - a.left) : spans;
  return ordered
    .map((span, position) => {
      const before = ordered[position - 1];
      const ems = before ? gapBetween(before, span) / Math.max(before.size, span.size) : 0;
      // Phrases of a row that overlap are separate texts, such as a value typed over a ruled blank.
      const apart = ems > WORD_GAP || (ems < -1 && span.text.length > 1);
      if (apart) return `${ems >= CELL_GAP ? '\t' : ' '}${span.text}`;
      return before && isRaisedDigit(span, before) ? `^${span.text}` : span.text;
    })
    .join('')
    .replace(/ {2,}/g, ' ')
    .trim();
}

/** An exponent or a footnote's mark after a number, which must not become one more digit of it. */
function isRaisedDigit(span: Span, before: Span): boolean {
  return before.y - span.y > 0.2 * before.size && /\d$/.test(before.text) && /^[-−]?\d/.test(span.text);
}

function gapBetween(a: Span, b: Span): number {
  return Math.max(b.left - a.right, a.left - b.right);
}

function isRightToLeft(spans: Span[]): boolean {
  return 2 * sum(spans, ({ text }) => text.match(RIGHT_TO_LEFT)?.length ?? 0) > lengthOf(spans);
}

function lengthOf(spans: Span[]): number {
  return sum(spans, ({ text }) => text.length);
}

function longestOf(spans: Span[]): Span {
  return spans.reduce((longest, span) => (span.text.length > longest.text.length ? span : longest));
}
