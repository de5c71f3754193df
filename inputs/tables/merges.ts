import type { GridRow, Merge } from './header.js';

const MERGE = /<(?:\w+:)?mergeCell\s[^<>]*?ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)["']/g;

/** A sheet's merged cells, by their first row. They are listed after the rows, so this takes a pass of its own. */
export async function mergesOf(sheet: AsyncIterable<string>): Promise<Map<number, Merge[]>> {
  const merges = new Map<number, Merge[]>();
  let open = '';
  for await (const chunk of sheet) {
    const text = open + chunk;
    const end = text.lastIndexOf('>') + 1;
    open = text.slice(Math.max(end, text.length - 200));
    for (const [, left = '', top, right = '', bottom] of text.slice(0, end).matchAll(MERGE)) {
      const inRow = merges.get(Number(top)) ?? [];
      inRow.push({ left: columnIndex(left), right: columnIndex(right), bottom: Number(bottom) });
      merges.set(Number(top), inRow);
    }
  }
  return merges;
}

export function columnIndex(letters: string): number {
  return [...letters].reduce((column, letter) => column * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}

/** Returns a function that gives each row, in order, the values of the merged cells that reach down into it. */
export function fillingDown(merges: Map<number, Merge[]>): (row: GridRow) => GridRow {
  let reaching: (Merge & { value: string })[] = [];
  return (row) => {
    if (merges.size === 0) return row;
    const { line, cells } = row;
    reaching = reaching.filter(({ bottom }) => bottom >= line);
    // A row with no value of its own is only the lower half of a tall one.
    if (cells.every((cell) => cell === '')) return row;
    for (const { left, value } of reaching) {
      while (cells.length < left) cells.push('');
      cells[left] = value;
    }
    for (const merge of merges.get(line) ?? [])
      if (cells[merge.left]) reaching.push({ ...merge, value: cells[merge.left] ?? '' });
    return reaching.length > 0 ? { ...row, merges: [...reaching] } : row;
  };
}
