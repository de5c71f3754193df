import { isKnownName, normalizeName } from './columns.js';

/** One row of a CSV file or a sheet. */
export interface GridRow {
  line: number;
  cells: string[];
  /** A sheet's merged cells that cover this row. Each one's value is in its left column. */
  merges?: Merge[];
}

/** Columns count from 0, and `bottom` is a row's `line`. */
export interface Merge {
  left: number;
  right: number;
  bottom: number;
}

interface Header {
  /** Its index in the sample; with `missing`, that of the first data row. */
  at: number;
  missing: boolean;
  /** Whether it names a column that Stint looks for, which is the best sign of a real table. */
  known: boolean;
}

export const HEADER_SAMPLE = 60;
const ADDRESS = /^([^\s@]+@[^\s@]+|https?:\/\/\S+)$/;

export function filled(cells: string[]): string[] {
  return cells.filter((cell) => cell.trim() !== '');
}

export function isNumeric(cell: string): boolean {
  return /\d/.test(cell) && !/\p{L}/u.test(cell.replace(/^\s*\d{4}-\d\d-\d\dT[\d:.+-]+Z?/, ''));
}

/** The commonest value; of equals, the largest. */
export function mode(values: number[]): number {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0;
}

/**
 * Finds the header among a table's first rows; undefined if they are all empty. A row is skipped as a
 * title or a note only if it is narrower than the table, or is marked as a note.
 */
export function findHeader(sample: GridRow[], textField: string | undefined): Header | undefined {
  const isKnown = (cell: string): boolean =>
    (!isNote([cell]) && isKnownName(cell)) ||
    (textField !== undefined && normalizeName(cell) === normalizeName(textField));
  const rows = sample
    .map(({ line, cells }, at) => ({
      at,
      cells: filled(cells),
      left: cells.findIndex((cell) => cell.trim() !== ''),
      known: new Set(filled(cells).filter(isKnown)).size,
      afterGap:
        at > 0 && (filled(sample[at - 1]?.cells ?? []).length === 0 || isSheetGap(sample[at - 1], line)),
    }))
    .filter((row) => row.cells.length > 0);
  const [top] = rows;
  if (top === undefined) return undefined;
  const typical = mode(rows.map((row) => row.cells.length));
  const left = Math.min(...rows.map((row) => row.left));
  // Sentences split at their commas leave cells that start with a space.
  const isProse = rows.filter((row) => row.cells[1]?.startsWith(' ')).length * 2 >= rows.length - 1;

  let best: (typeof rows)[number] | undefined;
  let widest = 0;
  let onlyNotes = true;
  for (const row of rows.slice(0, 30)) {
    const width = row.cells.length;
    const labels = row.known > 1 || isLabels(row.cells);
    const outranks = width > widest || (row.known > 1 && best === undefined && width === widest);
    // A title such as "Feedback" and a detail such as "Date, 1 May" hold known names too.
    const narrow = width * 2 <= typical && row.left === left && !(width === 1 && isProse);
    const isDetail = width === 2 && row.known === 1 && typical > 2 && !labels;
    // One column has no width to go by, so there a title shows only by the empty row below it.
    const belowTitle = typical === 1 && row === rows[1] && row.afterGap && best === undefined;
    const mayBeHeader = row === top || (labels && (onlyNotes || outranks || belowTitle));
    const better = row.known > 0 && row.known >= (best?.known ?? 0);
    if (mayBeHeader && better && !narrow && !isDetail) best = row;
    widest = Math.max(widest, new Set(row.cells).size);
    onlyNotes &&= isNote(row.cells) && best === undefined;
  }
  if (best) return { at: best.at, missing: false, known: true };

  const gap = rows.slice(1, 12).find((row) => row.afterGap);
  const above = rows.filter((row) => gap !== undefined && row.at < gap.at);
  const isPreamble = (cells: string[]): boolean => cells.length < (gap?.cells.length ?? 0) || isNote(cells);
  const start = gap && isLabels(gap.cells) && above.every((row) => isPreamble(row.cells)) ? gap : top;
  const header = rows.find((row) => row.at >= start.at && row.cells.length * 2 > typical) ?? start;
  return { at: header.at, missing: isData(sample.slice(header.at)), known: false };
}

export function isLabels(cells: string[]): boolean {
  return cells.every((cell) => cell.length <= 60 && !isNumeric(cell) && !/[.!]$/.test(cell.trim()));
}

/** A comment, a code fence, or a detail such as "Exported: 1 May". */
function isNote([first = '']: string[]): boolean {
  return /^(#\s|\/\/|```|[^:]{1,30}:(\s|$))/.test(first);
}

/** A sheet stores no empty rows, so there a gap shows only in the numbering. */
function isSheetGap(previous: GridRow | undefined, line: number): boolean {
  return (
    previous !== undefined && line > previous.line + 1 && !previous.cells.some((cell) => /[\r\n]/.test(cell))
  );
}

/** Whether the first row is like those below it: a number above numbers, a date or code above its like, or a sentence. */
function isData([first, ...rest]: GridRow[]): boolean {
  const cells = first?.cells ?? [];
  const sentence = (cell: string): boolean => /\S\s+\S+\s+\S+\s+\S/.test(cell) && !/[?:]/.test(cell);
  const isLikeThoseBelow = (cell: string, column: number): boolean => {
    const below = filled(rest.map((row) => row.cells[column] ?? ''));
    if (ADDRESS.test(cell)) return below.every((other) => ADDRESS.test(other));
    const isCode = /\d\d/.test(cell) && /\D/.test(cell) && cell.length > 4;
    return isCode && below.length > 0 && below.every((other) => shapeOf(other) === shapeOf(cell));
  };
  if (cells.some(isLikeThoseBelow)) return true;
  if (filled(cells).length === 1 && filled(cells).some((cell) => sentence(cell) || /[.!]$/.test(cell)))
    return true;
  return cells.some(
    (cell, column) =>
      isNumeric(cell) &&
      (column === 0 || !/^(19|20)\d\d\b/.test(cell)) &&
      filled(rest.map((row) => row.cells[column] ?? '')).every(isNumeric),
  );
}

function shapeOf(cell: string): string {
  return cell
    .trim()
    .replace(/\p{L}+/gu, 'a')
    .replace(/\d+/g, '9');
}
