import { PDFDocument, type PDFPage } from '@cantoo/pdf-lib';
import { png } from '../support/png.js';
import { escapeXml, zip } from './support.js';

type Drawing = (page: PDFPage) => void | Promise<void>;

export const textAt =
  (x: number, y: number, text: string, size = 10): Drawing =>
  (page) =>
    page.drawText(text, { x, y, size });

/** A picture over a share of the page's height. */
export const picture =
  (share = 1): Drawing =>
  async (page) =>
    page.drawImage(await page.doc.embedPng(png(4, 4)), {
      width: page.getWidth(),
      height: share * page.getHeight(),
    });

/** Each argument is a page. */
export async function pdf(...pages: (Drawing | Drawing[])[]) {
  const document = await PDFDocument.create();
  for (const drawings of pages) {
    const page = document.addPage();
    for (const draw of [drawings].flat()) await draw(page);
  }
  return Buffer.from(await document.save());
}

export async function encrypted(bytes: Buffer, userPassword: string) {
  const document = await PDFDocument.load(bytes);
  document.encrypt({ userPassword, ownerPassword: 'owner' });
  return Buffer.from(await document.save());
}

export const run = (text: string) => `<w:r><w:t xml:space="preserve">${escapeXml(text)}</w:t></w:r>`;

export const paragraph = (text: string, properties = '') =>
  `<w:p><w:pPr>${properties}</w:pPr>${run(text)}</w:p>`;

export const wordPart = (root: string, content: string) =>
  `<w:${root} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">${content}</w:${root}>`;

export const docx = (body: string, parts: Record<string, string | Buffer> = {}) =>
  zip({ 'word/document.xml': wordPart('document', `<w:body>${body}</w:body>`), ...parts });
