import { isUtf8 } from 'node:buffer';
import { Unreadable } from '../files/file.js';
import type { Reading } from '../reading.js';

const MARKS: [string, string][] = [
  ['fffe0000', 'utf-32le'],
  ['0000feff', 'utf-32be'],
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
];

/** UTF-16 or UTF-32, by its byte-order mark, or else by the zero beside each ASCII character. */
export function wideEncodingOf(head: Buffer): string | undefined {
  const start = head.toString('hex', 0, 4);
  const marked = MARKS.find(([mark]) => start.startsWith(mark));
  if (marked) return marked[1];
  const length = Math.min(head.length, 1024);
  let even = 0;
  let odd = 0;
  for (let at = 0; at + 1 < length; at += 2) {
    if (head[at] === 0) even++;
    if (head[at + 1] === 0) odd++;
  }
  if (Math.max(even, odd) < Math.max(3, length / 8) || Math.min(even, odd) * 10 > Math.max(even, odd)) {
    return undefined;
  }
  return odd > even ? 'utf-16le' : 'utf-16be';
}

/** Bytes to text, without any byte-order mark. Only an encoding that had to be guessed draws a warning. */
export async function* decode(bytes: AsyncIterable<Buffer>, reading: Reading): AsyncGenerator<string> {
  let decoder: { write(bytes: Buffer): string; end(): string | undefined } | undefined;
  let first = true;
  let sawUtf8 = false;
  let held: Buffer = Buffer.alloc(0);
  const convert = async (chunk: Buffer): Promise<string> => {
    if (isUtf8(chunk)) {
      const text = chunk.toString();
      sawUtf8 ||= text.length < chunk.length;
      return text;
    }
    const { legacyDecoder } = await import('./legacy.js');
    decoder = legacyDecoder(chunk, sawUtf8, reading);
    if (decoder) return decoder.write(chunk);
    throw new Unreadable(reading.source, 'in an encoding that Stint cannot tell', 'Save it as UTF-8.');
  };
  for await (let chunk of withFullHead(bytes)) {
    if (first) {
      first = false;
      const wide = wideEncodingOf(chunk);
      if (wide) decoder = (await import('./legacy.js')).namedDecoder(wide);
      else if (chunk.toString('hex', 0, 3) === 'efbbbf') [chunk, sawUtf8] = [chunk.subarray(3), true];
    }
    if (decoder) {
      yield decoder.write(held.length > 0 ? Buffer.concat([held, chunk]) : chunk);
      held = Buffer.alloc(0);
      continue;
    }
    if (held.length > 0) chunk = Buffer.concat([held, chunk]);
    const end = wholeCharacters(chunk);
    held = chunk.subarray(end);
    yield await convert(chunk.subarray(0, end));
  }
  const last = decoder ? decoder.write(held) : await convert(held);
  yield last + (decoder?.end() ?? '');
}

/** The length of `chunk` without any UTF-8 character that its end cuts short. */
export function wholeCharacters(chunk: Buffer): number {
  for (let back = 1; back <= Math.min(3, chunk.length); back++) {
    const byte = chunk[chunk.length - back] ?? 0;
    if (byte < 0x80) break;
    if (byte >= 0xc0) return back < Math.clz32(~(byte << 24)) ? chunk.length - back : chunk.length;
  }
  return chunk.length;
}

/** An encoding is told from the first chunk, so that must not be a sliver. */
async function* withFullHead(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let head: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of bytes) {
    if (head === undefined) yield chunk;
    else {
      head = head.length === 0 ? chunk : Buffer.concat([head, chunk]);
      if (head.length < 1024) continue;
      yield head;
      head = undefined;
    }
  }
  if (head) yield head;
}
