import { isKnownName, plain } from './columns.js';

/** One row of a CSV file or a sheet. */
export interface GridRow {
  line: number;
  cells: string[];
}

export interface Header {
  /** Its index in the sample; with `missing`, that of the first data row. */
  at: number;
  missing: boolean;
  /** Whether it names a column that Stint looks for, which is the best sign of a real table. */
  known: boolean;
}

export const HEADER_SAMPLE = 60;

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
 * Finds the header among a table's first rows; undefined if they are all empty. A row is passed over as a
 * title or a note only on evidence: it is narrower than the table, or an empty row parts it from a better one.
 */
export function findHeader(sample: GridRow[], textField: string | undefined): Header | undefined {
  const isKnown = (cell: string): boolean =>
    !/:\s*$/.test(cell) &&
    (isKnownName(cell) || (textField !== undefined && plain(cell) === plain(textField)));
  const rows = sample
    .map(({ line, cells }, at) => ({
      at,
      cells: filled(cells),
      known: new Set(filled(cells).filter(isKnown)).size,
      afterGap:
        at > 0 && (filled(sample[at - 1]?.cells ?? []).length === 0 || isSheetGap(sample[at - 1], line)),
    }))
    .filter((row) => row.cells.length > 0);
  const [top] = rows;
  if (top === undefined) return undefined;
  const typical = mode(rows.map((row) => row.cells.length));
  const isLabels = (cells: string[]): boolean =>
    cells.every((cell) => cell.length <= 60 && !isNumeric(cell) && !/[.!]$/.test(cell.trim()));

  let best: (typeof rows)[number] | undefined;
  let widest = 0;
  for (const [position, row] of rows.slice(0, 30).entries()) {
    const width = row.cells.length;
    const next = rows[position + 1];
    const outranks =
      width > widest || (row.afterGap && width === widest) || (position === 1 && row.known > 1);
    const reads = position === 0 || row.afterGap || row.known > 1 || isLabels(row.cells);
    // A title such as "Feedback" is a known name too, but a full row of labels follows it.
    const isTitle =
      width === 1 &&
      next !== undefined &&
      next.cells.length >= Math.max(2, typical) &&
      rows.slice(position + 1).every((later) => later.cells.length > 1) &&
      isLabels(next.cells) &&
      next.cells.every((cell) => !cell.startsWith(' '));
    // So is the first cell of a detail such as "Date, 1 May", but the table that follows is wider.
    const isDetail = width === 2 && row.known === 1 && typical > 2 && !isLabels(row.cells);
    const better =
      row.known > (best?.known ?? 0) || (row.known === best?.known && row.afterGap && width > widest);
    if (outranks && reads && !isTitle && !isDetail && better) best = row;
    widest = Math.max(widest, new Set(row.cells).size);
  }
  if (best) return { at: best.at, missing: false, known: true };

  const gap = rows.slice(1, 12).find((row) => row.afterGap);
  const above = rows.filter((row) => gap !== undefined && row.at < gap.at);
  const isPreamble = (cells: string[]): boolean =>
    cells.length < (gap?.cells.length ?? 0) || /:\s*$/.test(cells[0] ?? '');
  const start = gap && isLabels(gap.cells) && above.every((row) => isPreamble(row.cells)) ? gap : top;
  const header = rows.find((row) => row.at >= start.at && row.cells.length * 2 > typical) ?? start;
  return { at: header.at, missing: isData(sample.slice(header.at)), known: false };
}

/** A sheet stores no empty rows, so there a gap shows only in the numbering. */
function isSheetGap(previous: GridRow | undefined, line: number): boolean {
  return (
    previous !== undefined && line > previous.line + 1 && !previous.cells.some((cell) => /[\r\n]/.test(cell))
  );
}

/** Whether the first row is like those below it: a number above numbers, or a sentence. */
function isData([first, ...rest]: GridRow[]): boolean {
  const cells = first?.cells ?? [];
  const sentence = (cell: string): boolean => /\S\s+\S+\s+\S+\s+\S/.test(cell) && !/[?:]/.test(cell);
  if (filled(cells).length === 1) return filled(cells).some((cell) => sentence(cell) || /[.!]$/.test(cell));
  return cells.some(
    (cell, column) =>
      isNumeric(cell) &&
      (column === 0 || !/^(19|20)\d\d\b/.test(cell)) &&
      filled(rest.map((row) => row.cells[column] ?? '')).every(isNumeric),
  );
}
