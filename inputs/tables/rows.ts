import { isObject } from '../../core/json.js';
import { counted } from '../../core/text/counts.js';
import type { Json } from '../../schema/json.js';
import type { Reading } from '../reading.js';
import { type JsonObject, parseNumbersAsText } from '../text/json.js';
import type { Draft } from '../types.js';
import { type Columns, chooseColumns, fieldOf } from './columns.js';

export interface Row {
  line: number;
  fields: JsonObject;
  /** The row's JSON source, if any. Only there does a number such as `1.10` keep its spelling. */
  json?: string;
  /** Set for a row that looks like a total or a row of units. It is skipped only if its text cell is blank. */
  skipReason?: string;
}

const SAMPLE_ROWS = 1000;
const SAMPLE_BATCHES = 100;

/** Turns any table's rows into records. Every choice that can fail is made before the first is yielded. */
export async function* rowsToDrafts(
  batches: AsyncIterable<Row[]>,
  reading: Reading,
): AsyncGenerator<Draft[]> {
  let columns: Columns | undefined;
  const lacking = { count: 0, firstLine: 0 };
  for await (const rows of withFirstBatchOf(SAMPLE_ROWS, batches)) {
    columns ??= chooseColumns(sampleOf(rows), reading);
    const { text, id, conversation, role, time } = columns;
    const kept = rows.filter((row) => {
      // With no text field the template names its own, and any of them may be filled.
      if (row.skipReason === undefined || text === null || cell(row, text)?.trim()) return true;
      reading.skip(row.skipReason);
      return false;
    });
    yield kept.map((row) => {
      const value = text === null ? '' : cell(row, text);
      if (value === undefined && lacking.count++ === 0) lacking.firstLine = row.line;
      return {
        id: label(row, id),
        conversation: label(row, conversation),
        role: label(row, role),
        time: label(row, time),
        text: value ?? '',
        fields: row.fields,
        chat: null,
      };
    });
  }
  if (lacking.count > 0) {
    reading.warn(
      `no field ${JSON.stringify(columns?.text)} in ${counted(lacking.count, 'row')}, first at ` +
        `${reading.place(lacking.firstLine)}. Such a row is an empty record; check --text-field.`,
    );
  }
}

function sampleOf(rows: Row[]): JsonObject[] {
  const records = rows.filter((row) => row.skipReason === undefined);
  return (records.length > 0 ? records : rows).slice(0, SAMPLE_ROWS).map((row) => row.fields);
}

/** Joins the first batches into one of `size` items, or of fewer if they are so large that many batches pass. */
export async function* withFirstBatchOf<T>(size: number, batches: AsyncIterable<T[]>): AsyncGenerator<T[]> {
  let held: T[] | undefined = [];
  let seen = 0;
  for await (const rows of batches) {
    if (held === undefined) {
      yield rows;
      continue;
    }
    held = held.concat(rows);
    if (held.length >= size || (held.length > 0 && ++seen >= SAMPLE_BATCHES)) {
      yield held;
      held = undefined;
    }
  }
  if (held?.length) yield held;
}

function label(row: Row, name: string | null): string | null {
  return name === null ? null : cell(row, name) || null;
}

/** Undefined when the row has no such field. */
function cell(row: Row, name: string): string | undefined {
  let value: Json | undefined = fieldOf(row.fields, name);
  if (typeof value === 'number' && row.json !== undefined && /:\s*-?\d+[.eE]|:\s*-0/.test(row.json)) {
    const typed = parseNumbersAsText(row.json);
    if (isObject(typed)) value = fieldOf(typed, name);
  }
  if (value === undefined || typeof value === 'string') return value;
  return value === null ? '' : JSON.stringify(value);
}
