import { isUtf8 } from 'node:buffer';
import type { AsyncBuffer, Compressors, SchemaTree } from 'hyparquet';
import { messageOf, StintError, usageError } from '../../core/errors.js';
import { sum } from '../../core/text/counts.js';
import type { Json } from '../../schema/json.js';
import type { InputFile } from '../files/file.js';
import { LIMITS } from '../limits.js';
import type { Reading } from '../reading.js';
import { type Row, rowsToDrafts } from '../tables/rows.js';
import type { Candidate, Content } from './reader.js';

const BATCH = 1000;

export async function readParquet({ file, magic, reading }: Candidate): Promise<Content | undefined> {
  const start = magic.toString('latin1', 0, 12);
  // A text may begin with the same four letters.
  if (!start.startsWith('PAR1') || /^[ -~\t\r\n]*$/.test(start)) return undefined;
  return {
    kind: 'records',
    format: 'parquet',
    drafts: () => rowsToDrafts(parquetRows(file, reading), reading),
  };
}

/** Holds one row group in memory at a time. */
async function* parquetRows(input: InputFile, reading: Reading): AsyncGenerator<Row[]> {
  const { parquetMetadataAsync, parquetReadObjects, parquetSchema } = await import('hyparquet');
  const { decompressLz4, decompressLz4Raw, compressors: defaults } = await import('hyparquet-compressors');
  // The library's LZ4 fails on an empty page, which is what a column of nulls has for a dictionary.
  const compressors: Compressors = {
    ...defaults,
    LZ4: (page, length) => (length === 0 ? new Uint8Array() : decompressLz4(page, length)),
    LZ4_RAW: (page, length) => (length === 0 ? new Uint8Array() : decompressLz4Raw(page, length)),
  };
  const store = await input.open();
  const file: AsyncBuffer = {
    byteLength: store.size,
    slice: async (start, end = store.size) => new Uint8Array(await store.read(start, end - start)).buffer,
  };
  try {
    const metadata = await parquetMetadataAsync(file);
    input.unpackLimit.spend(sum(metadata.row_groups, (group) => Number(group.total_byte_size)));
    const columns = columnsOf(parquetSchema(metadata));
    let line = 0;
    const toRow = (row: Record<string, unknown>): Row => {
      const fields = Object.fromEntries(columns.map(({ name, convert }) => [name, convert(row[name])]));
      line++;
      if (
        Object.values(fields).some((value) => typeof value === 'string' && value.length > LIMITS.recordSize)
      ) {
        throw reading.tooLarge(line, LIMITS.recordSize);
      }
      return { line, fields };
    };
    for (const group of metadata.row_groups) {
      const range = { rowStart: line, rowEnd: line + Number(group.num_rows) };
      const rows = await parquetReadObjects({ file, metadata, compressors, utf8: false, ...range });
      for (let at = 0; at < rows.length; at += BATCH) yield rows.slice(at, at + BATCH).map(toRow);
    }
  } catch (error) {
    if (error instanceof StintError) throw error;
    throw usageError(
      'input-damaged',
      `${input.source} is a truncated or damaged Parquet file, or uses a feature that Stint lacks: ${messageOf(error)}.`,
      'Copy it again, or write it again with Snappy or zstd compression.',
      error,
    );
  } finally {
    await store.close();
  }
}

/** Takes the decimal type off the schema's columns, since hyparquet would round them to doubles. */
function columnsOf(schema: SchemaTree): { name: string; convert: (value: unknown) => Json }[] {
  return schema.children.map(({ element }) => {
    const { name, scale = 0, converted_type: type } = element;
    if (type === 'DATE')
      return { name, convert: (value) => (value instanceof Date ? day(value) : toJson(value)) };
    if (type !== 'DECIMAL') return { name, convert: toJson };
    element.converted_type = undefined;
    element.logical_type = undefined;
    return { name, convert: (value) => decimal(value, scale) };
  });
}

function day(date: Date): Json {
  return date.toJSON()?.split('T')[0] ?? null;
}

function decimal(value: unknown, scale: number): Json {
  if (value === null || value === undefined) return null;
  const whole =
    value instanceof Uint8Array
      ? BigInt.asIntN(value.length * 8, BigInt(`0x0${Buffer.from(value).toString('hex')}`))
      : BigInt(String(value));
  const digits = String(whole < 0n ? -whole : whole).padStart(scale + 1, '0');
  return (
    (whole < 0n ? '-' : '') + (scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits)
  );
}

function toJson(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Uint8Array)
    return isUtf8(value) ? Buffer.from(value).toString() : `(${value.length} bytes)`;
  if (Array.isArray(value) || ArrayBuffer.isView(value))
    return Array.from(value as ArrayLike<unknown>, toJson);
  if (typeof value !== 'object' || value === null) return null;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, toJson(child)]));
}
