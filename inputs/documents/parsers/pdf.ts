import { getDocumentProxy } from 'unpdf';
import { count } from '../../../core/text/counts.js';
import { LIMITS } from '../../limits.js';
import type { Parser, Part } from '../types.js';
import { joinPages, locked, Refused } from './parts.js';
import { type Line, linesOf } from './pdf-layout.js';
import { isScan } from './pdf-scan.js';
import { spansOf } from './pdf-spans.js';
import { pageTexts } from './pdf-text.js';

export const parsePdf: Parser = async ({ bytes, perPage }, pageDone) => {
  // Some Chinese, Japanese and Korean fonts need a character map from outside the file, and else give no text.
  let lacksCharacterMap = false;
  class CMapReaderFactory {
    async fetch(): Promise<never> {
      lacksCharacterMap = true;
      throw new Error('No character map is installed.');
    }
  }
  // pdf.js takes over the buffer that it is given, so it gets a copy.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { CMapReaderFactory, verbosity: 0 }).catch(
    (error) => {
      throw error?.name === 'PasswordException' ? locked() : error;
    },
  );
  try {
    const total = pdf.numPages;
    if (total === 0) throw new Error('it has no pages');
    if (total > LIMITS.documentPages)
      throw new Refused(`longer than the limit of ${count(LIMITS.documentPages)} pages`, 'Split it.');
    const lines: Line[][] = [];
    for (let number = 1; number <= total; number++) {
      const page = await pdf.getPage(number);
      lines.push(linesOf(await spansOf(page)));
      page.cleanup();
      pageDone();
    }
    const texts = pageTexts(lines);
    const allScans = lacksCharacterMap || texts.every((text) => text === '');
    const scans: number[] = [];
    for (const [index, text] of texts.entries()) {
      // One scanned page is enough to attach the whole file, and looking at a page's pictures is slow.
      if (!perPage && scans.length > 0) break;
      if (allScans || (await isScan(await pdf.getPage(index + 1), text))) scans.push(index);
    }
    const parts: Part[] = perPage ? texts.map((text) => ({ text })) : [joinPages(texts)];
    if (scans.length === 0) return parts;

    // Providers refuse an encrypted file, even one that opens without a password.
    if (parts.length === 1 && (await pdf.getPermissions()) === null)
      return parts.map((part) => ({ ...part, attachment: { mediaType: 'application/pdf', pages: total } }));
    const copy = await (await import('./pdf-pages.js')).pageCopier(bytes);
    for (const [index, part] of parts.entries()) {
      if (!perPage) part.attachment = await copy([1, total]);
      else if (scans.includes(index)) part.attachment = await copy([index + 1, index + 1]);
    }
    return parts;
  } finally {
    await pdf.destroy();
  }
};
