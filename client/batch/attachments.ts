/** Turns a record's attachment into blocks for the ledger, split by page where it would not fit a window. */

import { StintError } from '../../core/errors.js';
import { hashText, sha256 } from '../../core/hash.js';
import { type PageRange, splitPdf } from '../../inputs/index.js';
import type { Attachment } from '../../schema/batch/record.js';
import type { InputRow } from './records.js';

/** Claude counts a token for each square of this many pixels a side, and shrinks an image that would take more. */
const IMAGE = { pixels: 28, mostTokens: 4784 };
/** A page is sent as an image and as whatever text it has, of which a scan's cannot be known here. */
const PAGE = { tokens: 3000, mostTokens: 12_000 };
/** Every provider takes a request of this size, once it is in base64. */
const MOST = { bytes: 15 * 2 ** 20, pages: 100 };

/** `room` is how many tokens a window has for a record. */
export async function withAttached({ attachment, ...row }: InputRow, room: number): Promise<InputRow> {
  if (attachment === undefined) return row;
  const files = await partsOf(attachment, row.source, room).catch((error: unknown) => {
    if (error instanceof StintError) return error;
    throw error;
  });
  if (files instanceof StintError) return { ...row, error: files.message };
  const blocks = files
    .map(({ bytes }) => Buffer.from(bytes).toString('base64'))
    .map((text) => ({ text, hash: hashText(text) }));
  const parts = files.map((file, at) => ({
    block: blocks[at]?.hash.toString('hex') ?? '',
    ...sizeOf(file, row.text),
  }));
  const hash = sha256(Buffer.from(attachment.bytes)).toString('hex');
  return { ...row, attached: { mediaType: attachment.mediaType, hash, parts }, blocks };
}

async function partsOf(attachment: Attachment, source: string, room: number): Promise<Attachment[]> {
  const { pages, bytes } = attachment;
  const most = Math.max(
    1,
    Math.floor(Math.min(MOST.pages, room / PAGE.tokens, (pages * MOST.bytes) / bytes.length)),
  );
  if (pages <= most) return [attachment];
  const size = Math.ceil(pages / Math.ceil(pages / most));
  const ranges = Array.from(
    { length: Math.ceil(pages / size) },
    (_, at): PageRange => [at * size + 1, Math.min(pages, (at + 1) * size)],
  );
  return splitPdf(attachment, ranges, source);
}

function sizeOf({ pages, width, height }: Attachment, text: string): { tokens: number; mostTokens: number } {
  if (width === undefined || height === undefined)
    return { tokens: pages * PAGE.tokens, mostTokens: pages * PAGE.mostTokens + Buffer.byteLength(text) };
  const tokens = Math.min(
    IMAGE.mostTokens,
    Math.ceil(width / IMAGE.pixels) * Math.ceil(height / IMAGE.pixels),
  );
  // Other providers count a small image as a whole tile, or several.
  return { tokens, mostTokens: Math.min(IMAGE.mostTokens, 2 * tokens + 1200) };
}
