import { isUnicode } from '../core/text/decode.js';
import type { ChatFile } from './chats/formats.js';
import { detectJson } from './detect-json.js';
import { binaryKindOf, CONVERT, hasManyControls } from './files/binary.js';
import { extensionOf, type InputFile, Unreadable } from './files/file.js';
import type { Unpacked } from './files/unpack.js';
import type { Reading } from './reading.js';
import { gridDrafts } from './tables/grid.js';
import { rowsToDrafts } from './tables/rows.js';
import { badEncoding, decode, encodingOf, readSample } from './text/decode.js';
import { plainDrafts } from './text/plain.js';
import type { Draft } from './types.js';

/** What a file turned out to be. */
export type Content =
  | { kind: 'chat'; chat: ChatFile }
  /** Cowork's description of a task. */
  | { kind: 'task'; title: string | undefined }
  /** `lone` is one JSON object, which is as likely to be settings as a record. */
  | { kind: 'records'; lone?: boolean; drafts(): AsyncIterable<Draft[]> };

const HEAD = 256 * 1024;

/** A delimiter with no space after it, which prose seldom has. Without one, a text is not tried as a table. */
const HEADER_LIKE = /\t|[,;|][^\s\d]|^sep=/;
const DELIMITED = ['csv', 'tsv', 'tab'];
const MARKDOWN = ['md', 'markdown', 'mdx'];
const TEXT = ['txt', 'text', 'rst', ...MARKDOWN];

/**
 * Tells a file's format from its content; the extension only settles what the content leaves open.
 * Sets `reading.report.format`, or throws `Unreadable`.
 */
export async function detect({ file, head: bytes, workbook }: Unpacked, reading: Reading): Promise<Content> {
  const records = (format: string, drafts: () => AsyncIterable<Draft[]>): Content => {
    reading.report.format = format;
    return { kind: 'records', drafts };
  };
  if (!file.named && /\/\.[^/]*$/.test(file.path)) throw new Unreadable(file.source, 'a hidden file', '');
  if (workbook) {
    const { xlsxGrid } = await import('./tables/xlsx.js');
    return records('xlsx', () => gridDrafts(xlsxGrid(file, reading), reading, { strict: false }));
  }
  if (bytes.toString('latin1', 0, 4) === 'PAR1' && !/^[ -~\t\r\n]*$/.test(bytes.toString('latin1', 0, 12))) {
    const { parquetRows } = await import('./tables/parquet.js');
    return records('parquet', () => rowsToDrafts(parquetRows(file, reading), reading));
  }
  const binary = binaryKindOf(bytes);
  if (binary) throw new Unreadable(file.source, binary.what, binary.remedy);

  const encoding = await requireEncoding(file, bytes, reading);
  const text = (): AsyncIterable<string> => decode(file.bytes(), encoding, file.source);
  const head = await headOf(text());
  if (head === '') throw new Unreadable(file.source, 'empty', 'Check the export or command that made it.');
  const extension = extensionOf(file);
  const json = MARKDOWN.includes(extension) ? undefined : await detectJson({ file, head, text }, reading);
  if (json) return json;
  if (/^<(!doctype html|html|head|body|div)[\s>]/i.test(head) || /^html?$/.test(extension)) {
    if (/<div[^<>]*\bouter-cell\b/.test(head)) {
      reading.report.format = 'gemini';
      return { kind: 'chat', chat: { format: 'gemini', path: file.path, reading, html: text } };
    }
    if (!TEXT.includes(extension)) throw webPage(file, head);
  }
  const { perLine, textField } = reading.options;
  const mayBeTable =
    !MARKDOWN.includes(extension) &&
    !perLine &&
    (textField !== undefined || HEADER_LIKE.test(head.slice(0, 2000)));
  const isText = file.named || TEXT.includes(extension);
  if (DELIMITED.includes(extension) || (mayBeTable && (isText || extension === '' || extension === 'dat'))) {
    const { csvGrid, sniffDialect } = await import('./tables/csv.js');
    const dialect = sniffDialect(head, textField);
    if (dialect.evident || DELIMITED.includes(extension)) {
      const format = dialect.delimiter === '\t' ? 'tsv' : 'csv';
      return records(format, () => gridDrafts(csvGrid(text(), dialect, reading), reading, { strict: true }));
    }
  }
  if (!isText) throw new Unreadable(file.source, 'not a table, a chat export, or a .txt or .md file', '');
  if (!perLine && !TEXT.includes(extension) && head.trim().includes('\n')) {
    reading.warn(
      'read as one text record. Pass --per-line for a record per line, or --text-field for a table.',
    );
  }
  return records(MARKDOWN.includes(extension) ? 'markdown' : 'text', () => plainDrafts(text(), reading));
}

async function requireEncoding(file: InputFile, head: Buffer, reading: Reading): Promise<string> {
  const mayBeBinary = hasManyControls(head);
  const encoding = encodingOf(mayBeBinary ? head : await readSample(file), reading);
  if (mayBeBinary && !isUnicode(encoding ?? '')) throw new Unreadable(file.source, 'a binary file', CONVERT);
  if (encoding === null) throw badEncoding(`${file.source} is not UTF-8, and its encoding cannot be told.`);
  return encoding;
}

/** The start of the text, from its first character that is not white space. */
async function headOf(chunks: AsyncIterable<string>): Promise<string> {
  let head = '';
  for await (const chunk of chunks) {
    head += head === '' && !/\S/.test(chunk) ? '' : chunk;
    if (head.length >= HEAD) break;
  }
  // Tabs stay, since a TSV file may open with an empty cell.
  return head.replace(/^[^\S\t]+/, '');
}

function webPage(file: InputFile, head: string): Unreadable {
  return head.includes('jsonData')
    ? new Unreadable(
        file.source,
        "ChatGPT's second copy of its chats",
        'Name conversations.json, or the whole zip.',
      )
    : new Unreadable(
        file.source,
        'a web page',
        "The only HTML that Stint reads is Gemini's activity; save it as text.",
      );
}
