import { messageOf } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { Json } from '../../schema/json.js';
import type { Reading } from '../reading.js';
import { parseExact, parseNumbersAsText } from '../text/json.js';
import { isFence, type Line } from '../text/lines.js';
import type { GridRow } from './header.js';
import type { Row } from './rows.js';

/**
 * Rows from texts that each hold one JSON value: the lines of JSONL, or the items of an array.
 * With `strings`, a bare string is a row; among objects it is a sign of damage.
 */
export async function* jsonRows(
  batches: AsyncIterable<Line[]>,
  reading: Reading,
  { strings }: { strings: boolean },
): AsyncGenerator<Row[]> {
  for await (const entries of batches) {
    const rows: Row[] = [];
    for (const { line, text } of entries) {
      // Trimming also drops the byte-order marks that `cat` leaves where files were joined.
      const json = text.trim();
      const value = parse(line, json, reading);
      if (isObject(value)) rows.push({ line, fields: value, json });
      else if (strings && typeof value === 'string') rows.push({ line, fields: { text: value } });
      else if (value !== undefined) {
        const found = typeof value === 'string' ? 'a string' : value;
        reading.badRow(line, `expected an object, but found ${Array.isArray(value) ? 'an array' : found}`);
      }
    }
    yield rows;
  }
}

/** For an array of arrays, which is a table like any sheet. */
export async function* jsonGrid(batches: AsyncIterable<Line[]>, reading: Reading): AsyncGenerator<GridRow[]> {
  const cell = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));
  for await (const entries of batches) {
    yield entries.flatMap(({ line, text }) => {
      const row =
        parse(line, text.trim(), reading) === undefined ? undefined : parseNumbersAsText(text.trim());
      if (Array.isArray(row)) return [{ line, cells: row.map((value) => cell(value ?? '')) }];
      if (row !== undefined) reading.badRow(line, 'expected an array, like the rows before it');
      return [];
    });
  }
}

/** Undefined for a line that was skipped as blank or malformed. */
function parse(line: number, json: string, reading: Reading): Json | undefined {
  if (json === '') {
    reading.skip('blank lines');
    return undefined;
  }
  try {
    return parseExact(json);
  } catch (error) {
    if (isFence(json)) {
      reading.skip('code fences');
      return undefined;
    }
    const cause = messageOf(error).replace(/\p{Cc}/gu, ' ');
    const before = json.slice(0, Number(/position (\d+)/.exec(cause)?.[1] ?? 0));
    reading.badRow(
      line + before.split('\n').length - 1,
      error instanceof RangeError ? cause : `not valid JSON (${cause})`,
    );
    return undefined;
  }
}
