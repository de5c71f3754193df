import { PDFDocument } from '@cantoo/pdf-lib';
import type { PageRange, Parser, Part } from '../types.js';

export const parseRanges: Parser = async ({ bytes, ranges = [] }, pageDone) => {
  const copy = await pageCopier(bytes);
  const parts: Part[] = [];
  for (const range of ranges) {
    parts.push({ text: '', attachment: await copy(range) });
    pageDone();
  }
  return parts;
};

/** Makes unencrypted PDFs of a PDF's pages. They hold no dates, since answers are keyed by what was sent. */
export async function pageCopier(
  bytes: Uint8Array,
): Promise<(range: PageRange) => Promise<Part['attachment']>> {
  // The empty password opens a file that only restricts printing or copying.
  const source = await PDFDocument.load(bytes, { password: '', updateMetadata: false });
  return async ([first, last]) => {
    const target = await PDFDocument.create({ updateMetadata: false });
    const indexes = Array.from({ length: last - first + 1 }, (_, offset) => first - 1 + offset);
    for (const page of await target.copyPages(source, indexes)) target.addPage(page);
    return { mediaType: 'application/pdf', pages: indexes.length, bytes: await target.save() };
  };
}
