import { stringify } from 'csv-stringify/sync';
import { type Cell, cellText, isFormula, type Table, type WriteOptions } from '../table.js';

const TERMINAL_CONTROLS = /(?![\0\t\n\r])\p{Cc}/gu;

function csvCell(cell: Cell, { toFile, changed }: WriteOptions): string {
  let text = cellText(cell);
  if (!text.isWellFormed()) {
    changed('Half of a surrogate pair, which UTF-8 cannot hold, became U+FFFD (JSONL keeps it)');
    text = text.toWellFormed();
  }
  if (!toFile && text.search(TERMINAL_CONTROLS) !== -1) {
    changed('Control characters became U+FFFD (--out keeps them)');
    text = text.replace(TERMINAL_CONTROLS, '\ufffd');
  }
  if (!isFormula(text)) return text;
  changed("Text that a spreadsheet would run as a formula got a leading ' (xlsx and JSONL need none)");
  return `'${text}`;
}

/** Excel reads UTF-8 only after a byte-order mark, and in some locales splits at semicolons. */
export async function* csv({ columns, pages }: Table, options: WriteOptions): AsyncGenerator<string> {
  const lines = (rows: Cell[][]): string =>
    stringify(
      rows.map((row) => row.map((cell) => csvCell(cell, options))),
      { record_delimiter: 'windows', quoted_match: /[;\t\r\n\u0085\u2028\u2029]/ },
    );
  yield `\ufeff${lines([columns.map(({ name }) => name)])}`;
  for await (const page of pages) yield lines(page);
}
