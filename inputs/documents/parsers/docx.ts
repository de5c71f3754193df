import { buffer } from 'node:stream/consumers';
import iconv from 'iconv-lite';
import mammoth from 'mammoth';
import { ZipFile } from 'yazl';
import { sum } from '../../../core/text/counts.js';
import { listZip, type ZipEntry } from '../../files/zip.js';
import { LIMITS, megabytes } from '../../limits.js';
import type { Parser } from '../types.js';
import { withListNumbers } from './docx-numbers.js';
import { PAGE_BREAK, paragraphsOf, withEquations, withPageBreaks } from './docx-xml.js';
import { markupText } from './markup.js';
import { joinPages, locked, Refused } from './parts.js';

const STYLE_MAP = ['comment-reference => sup', "p[style-name='Title'] => h1:fresh"];
const BODY = /^word\/document\d*\.xml$/;

export const parseDocx: Parser = async ({ bytes, perPage }) => {
  const entries = await entriesOf(Buffer.from(bytes));
  const parts = await xmlPartsOf(entries);
  const { value: html } = await mammoth.convertToHtml(
    { buffer: await repacked(parts) },
    { styleMap: STYLE_MAP, convertImage: mammoth.images.imgElement(async () => ({ src: '' })) },
  );
  // Mammoth reads no headers, footers or diagrams, and a letterhead may hold the only name or reference.
  const around = (name: RegExp): string[] => [
    ...new Set([...parts].flatMap(([path, xml]) => (name.test(path) ? paragraphsOf(xml) : []))),
  ];
  const text = [
    around(/^word\/header\d*\.xml$/).join('\n'),
    markupText(html.replace(/<a href="#(footnote|endnote|comment)-ref-[^"]*">↑<\/a>/g, '')),
    around(/^word\/diagrams\/data\d*\.xml$/).join('\n'),
    around(/^word\/footer\d*\.xml$/).join('\n'),
  ].filter((section) => section !== '');
  const pages = pagesOf(text.join('\n\n'));
  if (pages.length === 0 && entries.some(({ name }) => /(^|\/)media\//.test(name)))
    throw new Refused(
      'a Word document with no text, only pictures',
      'Save it as PDF, which is sent as a scan.',
    );
  // A file with no saved breaks may still have many pages.
  if (pages.length <= 1) return [{ text: pages.join('') }];
  return perPage ? pages.map((page) => ({ text: page })) : [joinPages(pages)];
};

async function entriesOf(bytes: Buffer): Promise<ZipEntry[]> {
  // Word keeps a locked document in the container of its old format.
  if (bytes.toString('hex', 0, 4) === 'd0cf11e0') {
    if (bytes.includes('EncryptedPackage', 0, 'utf16le')) throw locked();
    throw new Refused('in the old format of Word', 'Open it and save it as docx.');
  }
  const read = async (start: number, length: number): Promise<Buffer> =>
    bytes.subarray(start, start + length);
  return listZip({ size: bytes.length, read }, 'It').catch(() => {
    throw new Error('it is not a whole zip file');
  });
}

/** Leaves out the pictures, which are most of a large file. */
async function xmlPartsOf(entries: ZipEntry[]): Promise<Map<string, string>> {
  const wanted = entries.filter(({ name }) => /\.(xml|rels)$/.test(name));
  if (sum(wanted, ({ size }) => size) > LIMITS.documentSize)
    throw new Refused(`larger unpacked than the limit of ${megabytes(LIMITS.documentSize)}`, 'Split it.');
  if (wanted.some(({ unreadable }) => unreadable?.startsWith('encrypted'))) throw locked();
  const parts = new Map<string, string>();
  for (const entry of wanted) {
    const xml = await buffer(entry.bytes());
    parts.set(entry.name, iconv.decode(xml, xml.subarray(0, 4).includes(0) ? 'utf-16' : 'utf-8'));
  }
  return parts;
}

/** The document again, with what mammoth would drop from its body written as plain text. */
function repacked(parts: Map<string, string>): Promise<Buffer> {
  const zip = new ZipFile();
  for (const [name, xml] of parts) {
    const plain = BODY.test(name) ? withListNumbers(withPageBreaks(withEquations(xml)), parts) : xml;
    zip.addBuffer(Buffer.from(plain), name, { compress: false });
  }
  zip.end();
  return buffer(zip.outputStream);
}

/** A heading, a list item or a table's row goes whole to the page on which it starts to have text. */
function pagesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => {
      const [before = '', ...after] = line.split(PAGE_BREAK);
      const movesWhole = after.length > 0 && (line.startsWith('|') || !/\p{L}/u.test(before));
      return movesWhole ? PAGE_BREAK + before + after.join('') : line;
    })
    .join('\n')
    .split(PAGE_BREAK)
    .map((page) => page.trim())
    .filter((page) => page !== '');
}
