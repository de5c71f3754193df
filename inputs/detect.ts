import type { Json } from '../schema/record.js';
import { asText } from './chats/conversation.js';
import { isTaskFile } from './chats/cowork.js';
import { type ChatFile, CONVERSATION_KEYS, chatFormatOf } from './chats/formats.js';
import { binaryKindOf } from './files/binary.js';
import { extensionOf, type InputFile, Unreadable } from './files/file.js';
import type { Unpacked } from './files/unpack.js';
import { LIMITS } from './limits.js';
import { Reading } from './reading.js';
import { gridRows } from './tables/grid.js';
import type { GridRow } from './tables/header.js';
import { jsonGrid, jsonRows } from './tables/json.js';
import { rowsToDrafts } from './tables/rows.js';
import { decode } from './text/decode.js';
import { isObject, parseOrUndefined } from './text/json.js';
import {
  type JsonLayout,
  jsonEntries,
  layoutOfObject,
  looksLikeJsonLines,
  outlineOf,
} from './text/json-layout.js';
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
const SAMPLE_ENTRIES = 200;
const JSON_LINES = ['jsonl', 'ndjson'];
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
  if (workbook) {
    const { xlsxGrid } = await import('./tables/xlsx.js');
    return records('xlsx', () => gridDrafts(xlsxGrid(file, reading), reading, false));
  }
  if (bytes.toString('latin1', 0, 4) === 'PAR1' && !/^[ -~\t\r\n]*$/.test(bytes.toString('latin1', 0, 12))) {
    const { parquetRows } = await import('./tables/parquet.js');
    return records('parquet', () => rowsToDrafts(parquetRows(file, reading), reading));
  }
  const binary = binaryKindOf(bytes);
  if (binary) throw new Unreadable(file.source, binary.what, binary.remedy);

  const text = (): AsyncIterable<string> => decode(file.bytes(), reading);
  const head = await headOf(text());
  if (head === '') throw new Unreadable(file.source, 'empty', 'Check the export or command that made it.');
  const extension = extensionOf(file);
  const json = await detectJson({ file, head, text }, reading);
  if (json) return json;
  if (/^<(!doctype html|html|head|body|div)[\s>]/i.test(head) || /^html?$/.test(extension)) {
    if (/<div[^<>]*\bouter-cell\b/.test(head)) {
      reading.report.format = 'gemini';
      return { kind: 'chat', chat: { format: 'gemini', path: file.path, reading, html: text } };
    }
    if (!TEXT.includes(extension)) throw webPage(file, head);
  }
  const mayBeTable = !MARKDOWN.includes(extension) && !reading.options.perLine && /[\t,;|]/.test(head);
  const isText = file.named || TEXT.includes(extension);
  if (DELIMITED.includes(extension) || (mayBeTable && (isText || extension === '' || extension === 'dat'))) {
    const { csvGrid, sniffDialect } = await import('./tables/csv.js');
    const dialect = sniffDialect(head, reading.options.textField);
    if (dialect.evident || DELIMITED.includes(extension)) {
      const format = dialect.delimiter === '\t' ? 'tsv' : 'csv';
      return records(format, () => gridDrafts(csvGrid(text(), dialect, reading), reading, true));
    }
  }
  if (!isText) throw new Unreadable(file.source, 'not a table, a chat export, or a .txt or .md file', '');
  if (!reading.options.perLine && !TEXT.includes(extension) && head.trim().includes('\n')) {
    reading.warn(
      'read as one text record. Pass --per-line for a record per line, or --text-field for a table.',
    );
  }
  return records(MARKDOWN.includes(extension) ? 'markdown' : 'text', () => plainDrafts(text(), reading));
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

function gridDrafts(
  grid: AsyncIterable<GridRow[]>,
  reading: Reading,
  strict: boolean,
): AsyncIterable<Draft[]> {
  return rowsToDrafts(gridRows(grid, reading, { strict }), reading);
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

async function detectJson(
  { file, head, text }: { file: InputFile; head: string; text(): AsyncIterable<string> },
  reading: Reading,
): Promise<Content | undefined> {
  const extension = extensionOf(file);
  const claimed = extension === 'json' || JSON_LINES.includes(extension);
  const lines = looksLikeJsonLines(head) && !MARKDOWN.includes(extension);
  const opensObject = /^\s*\{\s*["}]/.test(head);
  const opensArray = /^\s*\[\s*(\{\s*"|"(?:[^"\\]|\\.){0,4096}"\s*(,|\]\s*$)|\[\s*["\d]|\]\s*$)/.test(head);
  if (!claimed && !lines && !opensObject && !opensArray) return undefined;

  // Looking must leave no trace in the report, nor stop at what the real reading will report.
  const trial = new Reading(file.source, { skipBad: true });
  const arrayPerLine = /^\[.*\][ \t]*[\r\n]+\[\s*[^\s{]/.test(head);
  let layout: JsonLayout = { kind: 'values' };
  if (
    lines ||
    arrayPerLine ||
    (JSON_LINES.includes(extension) && !/^\s*(\[|\{\s*[\r\n])/.test(head) && !opensObject)
  ) {
    layout = { kind: 'lines' };
  } else if (opensObject) {
    const outline = await outlineOf(text(), trial);
    const oneLine =
      !/^\{\s*[\r\n]/.test(head) && !/^.*\}\s*\{"/.test(head.slice(0, 4096).split('\n')[0] ?? '');
    if (outline.nextLine !== null) layout = { kind: oneLine ? 'lines' : 'values' };
    else if (outline.keys.has('data_files')) {
      const what =
        "Claude.ai's list of download links; the chats are in the conversations-000.zip that it links to";
      throw new Unreadable(file.source, what, 'Download that zip and name it.');
    } else if (isTaskFile(file.path, outline.keys)) {
      const [task] = await sample(text(), trial, { kind: 'object' });
      reading.report.format = 'cowork';
      return { kind: 'task', title: isObject(task) ? asText(task.title) : undefined };
    } else if (JSON_LINES.includes(extension) && oneLine && outline.arrays.length === 0)
      layout = { kind: 'lines' };
    else if ([...CONVERSATION_KEYS, 'parentUuid', 'payload'].some((key) => outline.keys.has(key))) {
      const [entry] = await sample(text(), trial, { kind: 'object' });
      layout =
        isObject(entry) && chatFormatOf(entry, file.path)
          ? { kind: 'object' }
          : layoutOfObject(outline, reading);
    } else layout = layoutOfObject(outline, reading);
  }

  const values = await sample(
    text(),
    trial,
    layout,
    (value) => isObject(value) && !!chatFormatOf(value, file.path),
  );
  const last = values.at(-1);
  const format = isObject(last) ? chatFormatOf(last, file.path) : undefined;
  const entries = (limit: number): ReturnType<typeof jsonEntries> =>
    jsonEntries(text(), reading, { layout, limit });
  if (format && isObject(last)) {
    reading.report.format = format;
    const chat = { format, path: file.path, reading, workspace: 'conversation_turns' in last };
    return { kind: 'chat', chat: { ...chat, entries: () => entries(LIMITS.entrySize) } };
  }
  const broken = values.every((value) => value === undefined) && !/^\[\s*\]\s*$/.test(head);
  // Prose and CSV can open like JSON, but then do not go on like it.
  const doubtful = broken || (layout.kind !== 'lines' && values.includes(undefined));
  if (doubtful && (TEXT.includes(extension) || DELIMITED.includes(extension))) return undefined;
  if (MARKDOWN.includes(extension)) return undefined;
  if (broken && !/^\s*[[{]/.test(head) && /[\t,;]/.test(head)) {
    const { sniffDialect } = await import('./tables/csv.js');
    if (sniffDialect(head, reading.options.textField).evident) return undefined;
  }
  if (broken && !file.named && !JSON_LINES.includes(extension))
    throw new Unreadable(file.source, 'not valid JSON', '');
  reading.report.format = layout.kind === 'lines' ? 'jsonl' : 'json';
  return {
    kind: 'records',
    lone: layout.kind === 'object',
    drafts: () =>
      Array.isArray(values[0])
        ? gridDrafts(jsonGrid(entries(LIMITS.recordSize), reading), reading, false)
        : rowsToDrafts(jsonRows(entries(LIMITS.recordSize), reading), reading),
  };
}

/** The first entries, up to any that is `enough`; undefined stands for one that does not parse. */
async function sample(
  text: AsyncIterable<string>,
  reading: Reading,
  layout: JsonLayout,
  enough: (value: Json | undefined) => boolean = () => true,
): Promise<(Json | undefined)[]> {
  const values: (Json | undefined)[] = [];
  let size = 0;
  for await (const batch of jsonEntries(text, reading, { layout, limit: LIMITS.entrySize })) {
    for (const entry of batch) {
      if (entry.text.trim() === '') continue;
      const value = parseOrUndefined(entry.text.trim());
      size += entry.text.length;
      if (values.push(value) >= SAMPLE_ENTRIES || size > LIMITS.recordSize || enough(value)) return values;
    }
  }
  return values;
}
