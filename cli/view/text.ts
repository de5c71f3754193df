import { relative, resolve } from 'node:path';
import stringWidth from 'string-width';
import { plain } from '../output.js';

export { count, counted } from '../../core/text/counts.js';

/** Relative when the path is below the working folder. */
export function shortPath(path: string): string {
  const near = relative('', path);
  return plain(near.startsWith('..') ? resolve(path) : near || '.');
}

/** As an argument to paste into a shell. */
export function quoted(text: string): string {
  return /^[\w.,/@+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Aligned columns. Those in `right` hold numbers. */
export function columns(rows: string[][], right: number[] = []): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, stringWidth(cell));
  const pad = (cell: string, at: number): string => {
    const fill = ' '.repeat((widths[at] ?? 0) - stringWidth(cell));
    return right.includes(at) ? fill + cell : cell + fill;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

export function bytesText(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
