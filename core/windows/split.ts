import { sha256 } from '../hash.js';

/** Best first: a paragraph, a line, a sentence, a clause, a word. A piece ends just after one. */
const BOUNDARIES = [/\n[ \t\r]*\n/g, /\n/g, /[.!?]["”’)]?\s|[。！？]/g, /[,;:]\s|[、，；]/g, /\s/g];

/** Pieces of at most `bytes` of UTF-8, which joined are exactly the text. `bytes` is at least 4. */
export function splitText(text: string, bytes: number): string[] {
  const encoder = new TextEncoder();
  const room = new Uint8Array(bytes);
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    // This never stops inside a character, so no emoji is cut into lone surrogates.
    const { read } = encoder.encodeInto(text.slice(start, start + bytes + 1), room);
    const fitting = text.slice(start, start + read);
    const piece = start + read === text.length ? fitting : fitting.slice(0, bestCut(fitting));
    pieces.push(piece);
    start += piece.length;
  }
  return pieces;
}

/** The last of the best kind of boundary in the second half, so that pieces stay large. */
function bestCut(text: string): number {
  const half = text.length >> 1;
  for (const boundary of BOUNDARIES) {
    const last = [...text.slice(half).matchAll(boundary)].at(-1);
    if (last !== undefined) return half + last.index + last[0].length;
  }
  return text.length;
}

/**
 * As `splitText`, for a text of many lines, cut before the lines with the lowest hashes. A line that is added or
 * changed then alters only the piece that it is in, so the answers for the others are not bought again.
 */
export function splitLines(text: string, bytes: number): string[] {
  const lines = text.split('\n');
  const hashes = lines.map((line) => sha256(line).readUInt32BE());
  const ends = [0];
  for (const line of lines) ends.push((ends.at(-1) ?? 0) + Buffer.byteLength(line) + 1);

  function pieces(from: number, to: number): string[] {
    if ((ends[to] ?? 0) - (ends[from] ?? 0) <= bytes) return [lines.slice(from, to).join('\n')];
    if (to - from === 1) return splitText(lines[from] ?? '', bytes);
    const middle = (from + to) / 2;
    let cut = from + 1;
    for (let at = cut + 1; at < to; at++) {
      // Among equal lines the one nearest the middle wins, which keeps the tree shallow.
      const order = (hashes[at] ?? 0) - (hashes[cut] ?? 0) || Math.abs(at - middle) - Math.abs(cut - middle);
      if (order < 0) cut = at;
    }
    return [...pieces(from, cut), ...pieces(cut, to)];
  }
  return pieces(0, lines.length);
}
