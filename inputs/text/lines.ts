import type { Reading } from '../reading.js';

export interface Line {
  /** From 1. */
  line: number;
  text: string;
}

/**
 * Splits at LF, CRLF and a lone CR, and at nothing else: U+2028 and the like are part of their line.
 * With `loneCr` false, a lone CR ends a line only in a file that opens with JSON lines so ended.
 */
export async function* splitLines(
  chunks: AsyncIterable<string>,
  reading: Reading,
  { limit, loneCr }: { limit: number; loneCr: boolean },
): AsyncGenerator<Line[]> {
  let line = 0;
  let rest = '';
  let endedInCr = false;
  let splitAtCr: boolean | undefined = loneCr ? true : undefined;
  for await (const next of chunks) {
    if (next === '') continue;
    const chunk: string = endedInCr && next.startsWith('\n') ? next.slice(1) : next;
    if (splitAtCr === undefined && /[\r\n]/.test(chunk))
      splitAtCr = /^[^\n]*\r\{/.test(chunk) || !chunk.includes('\n');
    endedInCr = splitAtCr === true && chunk.endsWith('\r');
    const parts = splitAtCr ? chunk.split(/\r\n?|\n/) : chunk.split('\n');
    parts[0] = rest + parts[0];
    if (parts[0].length > limit) throw reading.tooLarge(line + 1, limit);
    rest = parts.pop() ?? '';
    if (parts.length > 0) yield parts.map((text) => ({ line: ++line, text: withoutCr(text) }));
  }
  if (rest !== '') yield [{ line: line + 1, text: withoutCr(rest) }];
}

function withoutCr(text: string): string {
  return text.endsWith('\r') ? text.slice(0, -1) : text;
}

/** A Markdown code fence, left around data that was copied from a chat or a README. */
export function isFence(line: string): boolean {
  return /^```(jsonl?|ndjson|csv|tsv)?$/i.test(line.trim());
}
