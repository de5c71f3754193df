import type { Cell, Table } from '../table.js';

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
