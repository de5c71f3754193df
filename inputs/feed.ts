import { messageOf } from '../core/errors.js';
import { safePath } from './files/sources.js';
import { LIMITS } from './limits.js';
import { type LoneTable, Reading } from './reading.js';
import { jsonRows } from './tables/json.js';
import { rowsToDrafts } from './tables/rows.js';
import type { Line } from './text/lines.js';
import type { Feed, InputOptions } from './types.js';

const BATCH_ITEMS = 200;
const BATCH_CHARACTERS = 1 << 20;

/** Reads a program's items as the lines of a JSONL file would be read. An error from the iterator passes through. */
export function readFeed({ source, items }: Feed, options: InputOptions): LoneTable {
  const reading = new Reading(safePath(source), options);
  reading.report.format = 'items';
  const rows = jsonRows(linesOf(items, reading), reading, { strings: true });
  return { reading, drafts: rowsToDrafts(rows, reading), ifEmpty: 'Give at least one string or object.' };
}

/** An item is copied as it arrives, since its producer may go on to change it. */
async function* linesOf(items: Feed['items'], reading: Reading): AsyncGenerator<Line[]> {
  let batch: Line[] = [];
  let characters = 0;
  let line = 0;
  for await (const item of items) {
    const text = jsonOf(item, ++line, reading);
    if (text === undefined) continue;
    if (text.length > LIMITS.recordSize) throw reading.tooLarge(line, LIMITS.recordSize);
    batch.push({ line, text });
    characters += text.length;
    if (batch.length < BATCH_ITEMS && characters < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Undefined for a malformed item that --skip-bad has skipped. */
function jsonOf(item: unknown, line: number, reading: Reading): string | undefined {
  let cause: string;
  try {
    if (item instanceof Uint8Array) cause = 'expected a string or an object, but found bytes';
    else {
      const text: string | undefined = JSON.stringify(item, jsonReplacer);
      if (text !== undefined) return text;
      cause = `expected a string or an object, but found ${typeof item}`;
    }
  } catch (error) {
    cause = `it cannot be written as JSON (${messageOf(error).split('\n')[0]})`;
  }
  reading.badRow(line, cause);
  return undefined;
}

/** JSON would refuse a bigint, and silently empty a Map or a Set. */
function jsonReplacer(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set ? [...value] : value;
}
