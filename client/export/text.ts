/** The formats that are text: JSONL, CSV and Markdown. */
import { stringify } from 'csv-stringify/sync';
import { markdownText } from '../../core/text/markdown.js';
import { type Cell, type Changed, cellText, type Table } from './table.js';

/** Also escapes what some readers take for a line break, and what a terminal would act on. */
function json(value: Cell): string {
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Lines are joined by hand, since an object would move a column named 2024 to the front. */
export async function* jsonl({ columns, pages }: Table): AsyncGenerator<string> {
  const keys = columns.map(({ name }) => json(name));
  const line = (row: Cell[]): string =>
    `{${row.flatMap((cell, at) => (cell === undefined ? [] : [`${keys[at]}:${json(cell)}`])).join(',')}}\n`;
  for await (const page of pages) yield page.map(line).join('');
}

export async function* markdown({ columns, pages }: Table): AsyncGenerator<string> {
  const line = (row: Cell[]): string =>
    `| ${row.map((cell) => markdownText(cellText(cell))).join(' | ')} |\n`;
  yield `${line(columns.map(({ name }) => name))}|${' --- |'.repeat(columns.length)}\n`;
  for await (const page of pages) yield page.map(line).join('');
}

/** Whether a spreadsheet could take the text for a formula. Some skip leading space or read full-width signs. */
export function isFormula(text: string): boolean {
  return /^[\s\0]*[=+\-@＝＋－＠]/.test(text) && !/^[+-](\d+([.,]\d+)*|\.\d+)(e[+-]?\d+)?%?$/i.test(text);
}

const TERMINAL_CONTROLS = /(?![\0\t\n\r])\p{Cc}/gu;

interface CsvManner {
  /** False where the bytes may reach a terminal. */
  keepControls: boolean;
  changed: Changed;
}

function csvCell(cell: Cell, { keepControls, changed }: CsvManner): string {
  let text = cellText(cell);
  if (!text.isWellFormed()) {
    changed('Half of a surrogate pair, which UTF-8 cannot hold, became U+FFFD (JSONL keeps it)');
    text = text.toWellFormed();
  }
  if (!keepControls && text.search(TERMINAL_CONTROLS) !== -1) {
    changed('Control characters became U+FFFD (--out keeps them)');
    text = text.replace(TERMINAL_CONTROLS, '\ufffd');
  }
  if (!isFormula(text)) return text;
  changed("Text that a spreadsheet would run as a formula got a leading ' (xlsx and JSONL need none)");
  return `'${text}`;
}

/** Excel reads UTF-8 only after a byte-order mark, and in some locales splits at semicolons. */
export async function* csv({ columns, pages }: Table, manner: CsvManner): AsyncGenerator<string> {
  const lines = (rows: Cell[][]): string =>
    stringify(
      rows.map((row) => row.map((cell) => csvCell(cell, manner))),
      { record_delimiter: 'windows', quoted_match: /[;\t\r\n\u0085\u2028\u2029]/ },
    );
  yield `\ufeff${lines([columns.map(({ name }) => name)])}`;
  for await (const page of pages) yield lines(page);
}
