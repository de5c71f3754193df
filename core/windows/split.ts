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
