/** Records as a table. They are read twice: once to learn the columns, and once to fill them. */

import { isObject } from '../../core/json.js';
import type { ExportedRecord } from '../../db/batch/export.js';
import type { Json } from '../../schema/json.js';

/** Undefined where a record has no such field. */
export type Cell = Json | undefined;

export interface Column {
  name: string;
  /** The length of its longest cell, as text. */
  longest: number;
  /** Every cell is blank, a number, or text that a number would show exactly. */
  numeric: boolean;
}

export interface Table {
  columns: Column[];
  rowCount: number;
  pages: AsyncIterable<Cell[][]>;
}

export interface WriteOptions {
  /** False when the bytes go to a stream, which may be a terminal. */
  toFile: boolean;
  /** Call for each cell that the format cannot hold as it is. The cells are counted by sentence. */
  changed(sentence: string): void;
  warn(sentence: string): void;
}

/** Writes one format. It must read `table.pages` only as fast as its output is read. */
export type Writer = (table: Table, options: WriteOptions) => AsyncIterable<string | Buffer>;

export function cellText(cell: Cell): string {
  if (cell === undefined || cell === null) return '';
  return typeof cell === 'string' ? cell : JSON.stringify(cell);
}

/** No leading zero, and no more than the 15 digits that a spreadsheet keeps. */
export function isPlainNumber(text: string): boolean {
  return /^(?!-[0.]*$)-?(0|[1-9]\d*)(\.\d+)?$/.test(text) && text.replace(/\D/g, '').length <= 15;
}

/** A derived row also has `item` and the earlier steps' answers. */
function originalsOf(record: ExportedRecord): Record<string, Json> {
  return { ...columnsOf(record), ...record.derived?.scope };
}

function columnsOf(record: ExportedRecord): Record<string, Json> {
  const { id, source, conversation, role, time, text, fields } = record;
  if (record.chat !== null) return { id, source, conversation, title: null, role, time, text, ...fields };
  return isOfTextFile(record) ? { source, ...fields, text } : fields;
}

function outcomeOf({
  index,
  source,
  status,
  error,
  duplicateOf,
  origin,
  model,
}: ExportedRecord): Record<string, Json> {
  return { index, source, status, error, duplicateOf, origin, model };
}

function fieldsOf(output: Json): Record<string, Json> | undefined {
  return isObject(output) && Object.keys(output).length > 0 ? output : undefined;
}

function own(fields: Record<string, Json> | undefined, name: string): Cell {
  return fields !== undefined && Object.hasOwn(fields, name) ? fields[name] : undefined;
}

class Columns {
  readonly #byName = new Map<string, Column>();

  add(fields: Record<string, Json>): void {
    for (const [name, value] of Object.entries(fields)) {
      const column = this.#byName.get(name) ?? { name, longest: 0, numeric: true };
      const text = cellText(value);
      column.longest = Math.max(column.longest, text.length);
      column.numeric &&= text === '' || typeof value === 'number' || isPlainNumber(text);
      this.#byName.set(name, column);
    }
  }

  list(): Column[] {
    return [...this.#byName.values()];
  }
}

/** `evidence` has more columns, which follow those of the answer. */
export type ExportedRow = ExportedRecord & { evidence?: Record<string, Json> };

export type Read = () => AsyncIterable<ExportedRow[]>;

export async function tableOf(read: Read): Promise<Table> {
  const [originals, outcomes, plain, outputs] = [new Columns(), new Columns(), new Columns(), new Columns()];
  const evidence = new Columns();
  let rowCount = 0;
  let firstSource: string | undefined;
  let severalSources = false;
  let sourceMissing = false;
  let severalOrigins = false;
  for await (const page of read()) {
    rowCount += page.length;
    for (const record of page) {
      const { source, origin, output } = record;
      const original = originalsOf(record);
      const fields = fieldsOf(output);
      firstSource ??= source;
      severalSources ||= source !== firstSource;
      sourceMissing ||= original.source !== source;
      severalOrigins ||= origin !== null && origin !== 'model';
      originals.add(original);
      outcomes.add(outcomeOf(record));
      evidence.add(record.evidence ?? {});
      if (fields !== undefined) outputs.add(fields);
      else if (output !== null) plain.add({ output });
    }
  }
  if (outputs.list().length === 0) plain.add({ output: null });

  const inputColumns = originals.list();
  const omitted = [
    ...(severalSources && sourceMissing ? [] : ['source']),
    ...(severalOrigins ? [] : ['origin', 'model']),
  ];
  const stintColumns = outcomes.list().filter(({ name }) => !omitted.includes(name));
  const [wholeOutput, outputFields] = [plain.list(), outputs.list()];
  const evidenceColumns = evidence.list();

  function rowOf(record: ExportedRow): Cell[] {
    const { output } = record;
    const outcome = outcomeOf(record);
    const original = originalsOf(record);
    const fields = fieldsOf(output);
    return [
      ...inputColumns.map(({ name }) => own(original, name)),
      ...stintColumns.map(({ name }) => own(outcome, name)),
      ...wholeOutput.map(() => (fields === undefined ? output : null)),
      ...outputFields.map(({ name }) => own(fields, name) ?? null),
      ...evidenceColumns.map(({ name }) => own(record.evidence, name) ?? null),
    ];
  }
  async function* pages(): AsyncGenerator<Cell[][]> {
    for await (const page of read()) yield page.map(rowOf);
  }

  const taken = new Set(inputColumns.map(({ name }) => name.toLowerCase()));
  const columns = [
    ...inputColumns,
    ...withUniqueNames([...stintColumns, ...wholeOutput], 'stint_', taken),
    ...withUniqueNames(outputFields, 'output_', taken),
    ...withUniqueNames(evidenceColumns, 'stint_', taken),
  ];
  return { columns, rowCount, pages: pages() };
}

/** Prefixes a name until no earlier column has it, in any case: spreadsheets and databases ignore case. */
export function withUniqueNames<Named extends { name: string }>(
  columns: Named[],
  prefix: string,
  taken: Set<string>,
): Named[] {
  return columns.map((column) => {
    let { name } = column;
    while (taken.has(name.toLowerCase())) name = prefix + name;
    taken.add(name.toLowerCase());
    return { ...column, name };
  });
}

/** Whether a spreadsheet could take the text for a formula. Some skip leading space or read full-width signs. */
export function isFormula(text: string): boolean {
  return /^[\s\0]*[=+\-@＝＋－＠]/.test(text) && !/^[+-](\d+([.,]\d+)*|\.\d+)(e[+-]?\d+)?%?$/i.test(text);
}

/** Whether the record is a file, or a line or page of one, and not a row of a table. */
export function isOfTextFile({ fields, chat }: ExportedRecord): boolean {
  return (
    chat === null &&
    Object.entries(fields).every(
      ([name, value]) => (name === 'line' || name === 'page') && typeof value === 'number',
    )
  );
}
