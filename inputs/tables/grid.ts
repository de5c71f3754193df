import type { Reading } from '../reading.js';
import { isFence } from '../text/lines.js';
import type { Draft } from '../types.js';
import { distinctNamer } from './columns.js';
import { filled, type GridRow, HEADER_SAMPLE, isNumeric } from './header.js';
import { headerRowsOf } from './header-rows.js';
import { type Row, rowsToDrafts, withFirstBatchOf } from './rows.js';

const TOTAL = /^(grand\s+)?(totals?|sum|summe|gesamt|totaal|totale|合計|合计):?$/i;

/**
 * Gives each row of cells the names in its header. With `strict`, a row of another width is malformed:
 * in delimited text that means a stray separator or line break, while a sheet's cells are always in place.
 */
export function gridDrafts(
  batches: AsyncIterable<GridRow[]>,
  reading: Reading,
  how: { strict: boolean },
): AsyncIterable<Draft[]> {
  return rowsToDrafts(gridRows(batches, reading, how), reading);
}

async function* gridRows(
  batches: AsyncIterable<GridRow[]>,
  reading: Reading,
  { strict }: { strict: boolean },
): AsyncGenerator<Row[]> {
  let table: Table | undefined;
  // Held back, because only the last row can be a total.
  let total: GridRow | undefined;
  let units: GridRow | undefined;
  let isFenced = false;
  const leading = { blanks: 0 };
  for await (let batch of withFirstBatchOf(HEADER_SAMPLE, withoutLeadingBlanks(batches, leading))) {
    if (table === undefined) {
      const { start, end, names } = headerRowsOf(batch.slice(0, HEADER_SAMPLE), leading.blanks, reading);
      const above = batch.slice(0, start).filter((row) => filled(row.cells).length > 0);
      reading.skip('empty rows', leading.blanks);
      reading.skip('rows above the header', above.length);
      reading.skip('header rows after the first', Math.max(0, end - start - 1));
      batch = batch.slice(end);
      if (names && isUnits(batch.slice(0, HEADER_SAMPLE))) units = batch[0];
      isFenced = above.some((row) => isFence(row.cells[0] ?? ''));
      table = new Table(names, batch.slice(0, HEADER_SAMPLE), { reading, strict });
    }
    const rows: Row[] = [];
    for (const row of batch) {
      const cells = filled(row.cells);
      if (cells.length === 0) {
        reading.skip('empty rows');
        continue;
      }
      if (isFenced && cells.length === 1 && isFence(cells[0] ?? '')) {
        reading.skip('code fences');
        continue;
      }
      if (total) table.add(total, rows);
      total = isTotal(cells) ? row : undefined;
      if (total === undefined) table.add(row, rows, row === units ? 'rows of units' : undefined);
    }
    yield rows;
  }
  const last: Row[] = [];
  if (total) table?.add(total, last, 'totals rows');
  yield last;
}

function isTotal([label = '', ...sums]: string[]): boolean {
  return sums.length > 0 && TOTAL.test(label.trim()) && sums.every(isNumeric);
}

/** Whether the first row holds only short words such as "kg", each above a column of numbers. */
function isUnits([first, ...rest]: GridRow[]): boolean {
  const cells = first?.cells ?? [];
  const isUnit = (cell: string, column: number): boolean => {
    const below = filled(rest.map((row) => row.cells[column] ?? ''));
    return /^\D{1,12}$/.test(cell) && below.length > 1 && below.every(isNumeric);
  };
  const used = filled(cells).length;
  return (
    used > 0 && used < cells.length && cells.every((cell, column) => !cell.trim() || isUnit(cell, column))
  );
}

async function* withoutLeadingBlanks(
  batches: AsyncIterable<GridRow[]>,
  leading: { blanks: number },
): AsyncGenerator<GridRow[]> {
  let started = false;
  for await (const batch of batches) {
    const start: number = started ? 0 : batch.findIndex((row) => filled(row.cells).length > 0);
    started = start !== -1;
    leading.blanks += started ? start : batch.length;
    if (started) yield batch.slice(start);
  }
}

class Table {
  readonly #header: string[];
  readonly #names: string[] = [];
  /** Columns with neither a name nor a value near the top, which appear only in rows that fill them. */
  readonly #unused: boolean[];
  readonly #least: number;
  readonly #reading: Reading;
  readonly #strict: boolean;
  readonly #distinctName = distinctNamer();

  constructor(header: string[] | undefined, sample: GridRow[], how: { reading: Reading; strict: boolean }) {
    this.#header = (header ?? sample[0]?.cells.map(() => '') ?? []).map((cell) => cell.trim());
    this.#unused = this.#header.map(
      (name, column) => name === '' && sample.every((row) => !row.cells[column]?.trim()),
    );
    this.#least = this.#unused.lastIndexOf(false) + 1;
    this.#reading = how.reading;
    this.#strict = how.strict;
  }

  add({ line, cells, merges = [] }: GridRow, rows: Row[], skipReason?: string): void {
    const header = this.#header;
    // Files joined with `cat` repeat their header.
    if (header.length > 1 && header.every((name, column) => name === (cells[column] ?? '').trim())) {
      this.#reading.skip('repeated headers');
      return;
    }
    // A total often stops at its last figure.
    const isShort = cells.length < this.#least && skipReason === undefined;
    if (this.#strict && (isShort || filled(cells.slice(header.length)).length > 0)) {
      this.#reading.badRow(
        line,
        `the header has ${header.length} fields, but this row has ${cells.length}`,
        'Give it every field, with quotes around any that holds a separator or a line break',
      );
      return;
    }
    // A heading or a total that is merged across the table is no value of the columns that it covers.
    if (skipReason === undefined && merges.length > 0 && filled(cells).length > 1) {
      for (const { left, right } of merges)
        for (let column = left + 1; column <= right && header[column]; column++)
          cells[column] = cells[left] ?? '';
    }
    const fields: [string, string][] = [];
    for (let column = 0; column < Math.max(cells.length, header.length); column++) {
      const cell = cells[column] ?? '';
      if (this.#unused[column] === false || cell.trim() !== '') fields.push([this.#name(column), cell]);
    }
    rows.push({ line, fields: Object.fromEntries(fields), skipReason });
  }

  #name(column: number): string {
    const names = this.#names;
    while (names.length <= column)
      names.push(this.#distinctName(this.#header[names.length] || `column ${names.length + 1}`));
    return names[column] ?? '';
  }
}
