import { markdownText } from '../../../core/text/markdown.js';
import { type Cell, cellText, type Table } from '../table.js';

export async function* markdown({ columns, pages }: Table): AsyncGenerator<string> {
  const line = (row: Cell[]): string =>
    `| ${row.map((cell) => markdownText(cellText(cell))).join(' | ')} |\n`;
  yield `${line(columns.map(({ name }) => name))}|${' --- |'.repeat(columns.length)}\n`;
  for await (const page of pages) yield page.map(line).join('');
}
