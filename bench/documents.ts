/**
 * The share of each document's words that Stint reads, and how fast: `npx tsx bench/documents.ts FOLDER`.
 * The right words are those of NAME.expected.txt or NAME.expected.html beside the document. Without either, they
 * are every run of text in a Word file, or every item that pdf.js finds in a PDF, which tests only Stint's layout.
 */
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import { DomUtils, parseDocument } from 'htmlparser2';
import { extractText } from 'unpdf';
import { readInputs } from '../inputs/index.js';
import type { InputRecord } from '../schema/batch/record.js';

const TARGET = 0.95;
const INCLUDE = ['*.pdf', '*.docx', '*.html', '!*.expected.html'];

async function expectedText(path: string): Promise<string | undefined> {
  const beside = (extension: string): string => path.replace(/\.\w+$/, `.expected.${extension}`);
  const withoutTags = (markup: string, blocks: RegExp): string =>
    DomUtils.textContent(parseDocument(markup.replace(blocks, ' $&')));
  if (existsSync(beside('txt'))) return readFileSync(beside('txt'), 'utf8');
  if (existsSync(beside('html')))
    return withoutTags(readFileSync(beside('html'), 'utf8'), /<\/?(p|div|br|li|h\d|t[dh]|pre)\b/g);
  const bytes = new Uint8Array(readFileSync(path));
  if (path.endsWith('.pdf')) return (await extractText(bytes)).text.join('\n');
  if (!path.endsWith('.docx')) return undefined;
  const isText = /^word\/(document|footnotes|endnotes|comments|header|footer)\d*\.xml$/;
  const parts = Object.values(unzipSync(bytes, { filter: ({ name }) => isText.test(name) }));
  // A text box is stored twice, for new and old versions of Word.
  const xml = parts.map((part) => strFromU8(part).replace(/<mc:Fallback>.*?<\/mc:Fallback>/gs, '')).join('');
  return withoutTags(
    xml.match(/<w:t[ >][^<]*<\/w:t>|<\/w:p>|<w:(tab|br)\/>/g)?.join('') ?? '',
    /<\/w:p>|<w:(tab|br)/g,
  );
}

/** A word that is broken at the end of a line counts as one. */
function wordsOf(text: string): string[] {
  const whole = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/(?<=\p{L})-\n(?=\p{L})/gu, '');
  return whole.match(/[\p{L}\p{N}]+/gu) ?? [];
}

function shareFound(expected: string[], read: string[]): number {
  const left = new Map<string, number>();
  for (const word of read) left.set(word, (left.get(word) ?? 0) + 1);
  const found = expected.filter((word) => {
    const count = left.get(word) ?? 0;
    left.set(word, count - 1);
    return count > 0;
  });
  return expected.length === 0 ? 1 : found.length / expected.length;
}

async function timedRead(
  folder: string,
  cache: string,
): Promise<{ records: InputRecord[]; seconds: string }> {
  const started = performance.now();
  const records: InputRecord[] = [];
  for await (const record of readInputs([folder], { include: INCLUDE, cache }).records) records.push(record);
  return { records, seconds: ((performance.now() - started) / 1000).toFixed(2) };
}

const [folder] = process.argv.slice(2);
if (folder === undefined) {
  console.error('Name a folder of documents: npx tsx bench/documents.ts FOLDER');
  process.exit(2);
}
const cache = mkdtempSync(join(tmpdir(), 'stint-bench-'));
const first = await timedRead(folder, cache);
const second = await timedRead(folder, cache);
rmSync(cache, { recursive: true });

const shares: number[] = [];
console.log('| Document | Words | Share read |\n|---|---|---|');
for (const { source, text, attachment, error } of first.records) {
  const expected = error || attachment ? undefined : await expectedText(join(folder, source));
  if (expected === undefined) {
    console.log(`| ${source} | | ${error ?? (attachment ? 'sent as an attachment' : 'no expected text')} |`);
    continue;
  }
  const share = shareFound(wordsOf(expected), wordsOf(text));
  shares.push(share);
  console.log(`| ${source} | ${wordsOf(expected).length} | ${share.toFixed(3)} |`);
}
console.log(`\n${shares.filter((share) => share >= TARGET).length} of ${shares.length} reach ${TARGET}.`);
console.log(
  `${first.records.length} documents took ${first.seconds} s, and ${second.seconds} s from the cache.`,
);
