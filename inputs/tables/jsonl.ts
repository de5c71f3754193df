import { messageOf } from '../../schema/errors.js';
import type { Json } from '../../schema/record.js';
import type { Reading } from '../reading.js';
import { isObject, parseExact } from '../text/json.js';
import type { Line } from '../text/lines.js';
import type { Row } from './rows.js';

/** Rows from texts that each hold one JSON value: the lines of JSONL, or the items of an array. */
export async function* jsonRows(batches: AsyncIterable<Line[]>, reading: Reading): AsyncGenerator<Row[]> {
  for await (const lines of batches) {
    const rows: Row[] = [];
    for (const { line, text } of lines) {
      // Trimming also drops the byte-order marks that `cat` leaves where files were joined.
      const json = text.trim();
      if (json === '') {
        reading.skip('blank lines');
        continue;
      }
      let value: Json;
      try {
        value = parseExact(json);
      } catch (error) {
        reading.badRow(line, `not valid JSON (${messageOf(error).replace(/\p{Cc}/gu, ' ')})`);
        continue;
      }
      if (isObject(value)) rows.push({ line, fields: value, json });
      else if (typeof value === 'string') rows.push({ line, fields: { text: value } });
      else reading.badRow(line, `expected an object, but found ${Array.isArray(value) ? 'an array' : value}`);
    }
    yield rows;
  }
}
