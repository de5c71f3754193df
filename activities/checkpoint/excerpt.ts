import { readAt, unlessMissing, withFile } from '../disk/io.js';

const WIDTH = 200;
const LEAD = 60;
const NEWLINE = 0x0a;

/** Part of a line, for a report, with control characters made visible. */
export function shorten(line: Buffer, from = 0): string {
  const whole = line.at(-1) === NEWLINE ? line.subarray(0, -1) : line;
  const shown = whole
    .toString('utf8', from, from + WIDTH)
    .replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `${from > 0 ? '…' : ''}${shown || '(an empty line)'}${from + WIDTH < whole.length ? '…' : ''}`;
}

/** The same part of two lines, around their first difference. */
export function excerpts(claimed: Buffer, found: Buffer): [claimed: string, found: string] {
  const differsAt = claimed.findIndex((byte, at) => byte !== found[at]);
  const from = differsAt < WIDTH - 20 ? 0 : differsAt - LEAD;
  return [shorten(claimed, from), shorten(found, from)];
}

/** The start of a file's last whole line. */
export async function lastLineOf(path: string): Promise<string | null> {
  const found = withFile(path, 'r', async (file) => {
    const { size } = await file.stat();
    for (let length = 4096; ; length *= 8) {
      const tail = await readAt(file, Math.max(0, size - length), Math.min(size, length));
      const end = tail.lastIndexOf(NEWLINE);
      const start = end < 1 ? -1 : tail.lastIndexOf(NEWLINE, end - 1);
      if (start === -1 && length < Math.min(size, 16 << 20)) continue;
      return end === -1 ? null : shorten(tail.subarray(start + 1, end));
    }
  });
  return unlessMissing(found);
}
