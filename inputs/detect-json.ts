import { isObject } from '../core/json.js';
import type { Json } from '../schema/json.js';
import { nonBlank } from './chats/conversation.js';
import { isTaskFile } from './chats/cowork.js';
import { type ChatFormat, chatFormatOf } from './chats/formats.js';
import { accountFileOf } from './chats/side-files.js';
import type { Content } from './detect.js';
import { extensionOf, type InputFile, Unreadable } from './files/file.js';
import { LIMITS } from './limits.js';
import { Reading } from './reading.js';
import { isTextName, plain } from './tables/columns.js';
import { gridDrafts } from './tables/grid.js';
import { jsonGrid, jsonRows } from './tables/json.js';
import { rowsToDrafts } from './tables/rows.js';
import { type JsonObject, parseOrUndefined } from './text/json.js';
import {
  hasWrapperName,
  type JsonLayout,
  jsonEntries,
  layoutOfObject,
  looksLikeJsonLines,
  outlineOf,
} from './text/json-layout.js';
import type { Line } from './text/lines.js';

interface TextFile {
  file: InputFile;
  /** The start of the text. */
  head: string;
  text(): AsyncIterable<string>;
}

const SAMPLE_ENTRIES = 200;
const JSON_LINES = /^(jsonl|ndjson)$/;
const OPENS_OBJECT = /^\s*\{\s*["}]/;
const OPENS_ARRAY = /^\s*\[\s*(\{\s*"|"(?:[^"\\]|\\.){0,4096}"\s*(,|\]\s*$)|\[\s*["\d]|\]\s*$)/;
/** A lone object with one of these keys is looked at whole before any array in it is taken for the records. */
const TELLING_KEYS = [
  'mapping',
  'chat_messages',
  'conversation_turns',
  'parentUuid',
  'payload',
  'data_files',
];

/** Undefined for a file that is not JSON, and is not named as if it were. */
export async function detectJson(input: TextFile, reading: Reading): Promise<Content | undefined> {
  const { file, text } = input;
  const extension = extensionOf(file);
  const claimed = extension === 'json' || JSON_LINES.test(extension);
  const head = claimed ? input.head.replace(/^```\w*\s+/, '') : input.head;
  if (!claimed && !looksLikeJsonLines(head) && !OPENS_OBJECT.test(head) && !OPENS_ARRAY.test(head))
    return undefined;

  const layout = await layoutOf({ file, head, text }, reading);
  if (layout === 'task') {
    const [task] = (await sample(input, { kind: 'object' })).values;
    reading.report.format = 'cowork';
    return { kind: 'task', title: isObject(task) ? nonBlank(task.title) : undefined };
  }
  const entries = (limit: number): AsyncIterable<Line[]> => jsonEntries(text(), reading, { layout, limit });
  const { values, format } = await sample(input, layout);
  if (format) {
    reading.report.format = format;
    const workspace = values.some((value) => isObject(value) && 'conversation_turns' in value);
    const chat = { format, path: file.path, reading, workspace, entries: () => entries(LIMITS.entrySize) };
    return { kind: 'chat', chat };
  }

  const parsed = values.filter((value) => value !== undefined);
  const broken = parsed.length === 0 && !/^\s*\[\s*\]\s*$/.test(head);
  // Prose and CSV can open like JSON, but then do not go on like it.
  const doubtful = broken || (layout.kind !== 'lines' && parsed.length < values.length);
  if (doubtful && /^(txt|text|rst|csv|tsv|tab)$/.test(extension)) return undefined;
  if (doubtful && !/^\s*[[{]/.test(head)) {
    const { sniffDialect } = await import('./tables/csv.js');
    if (sniffDialect(head, reading.options.textField).evident) return undefined;
  }
  if (broken && !file.named && !JSON_LINES.test(extension))
    throw new Unreadable(file.source, 'not valid JSON', '');
  if (isObject(parsed[0]) && reading.options.textField === undefined)
    refuseStray(parsed[0], { file, layout }, reading);

  reading.report.format = layout.kind === 'lines' ? 'jsonl' : 'json';
  return {
    kind: 'records',
    lone: layout.kind === 'object',
    drafts: () =>
      parsed.length > 0 && parsed.every(Array.isArray)
        ? gridDrafts(jsonGrid(entries(LIMITS.recordSize), reading), reading, { strict: false })
        : rowsToDrafts(
            jsonRows(entries(LIMITS.recordSize), reading, { strings: !parsed.some(isObject) }),
            reading,
          ),
  };
}

async function layoutOf(input: TextFile, reading: Reading): Promise<JsonLayout | 'task'> {
  const { file, head } = input;
  const namedLines = JSON_LINES.test(extensionOf(file));
  const arrayPerLine = /^\[.*\][ \t]*[\r\n]+\[\s*[^\s{]/.test(head);
  if (looksLikeJsonLines(head) || arrayPerLine) return { kind: 'lines' };
  if (!OPENS_OBJECT.test(head)) return { kind: namedLines && !OPENS_ARRAY.test(head) ? 'lines' : 'values' };

  const outline = await outlineOf(input.text(), trialOf(file));
  // Objects may also be indented, or run together with no line break between them.
  const linePerObject = !/^\s*\{[ \t]*[\r\n]|^[^\r\n]*\} *\{"/.test(head);
  if (outline.followed) return { kind: linePerObject ? 'lines' : 'values' };
  if (isTaskFile(file.path, outline.keys)) return 'task';
  if (TELLING_KEYS.some((key) => outline.keys.has(key))) {
    if (outline.keys.has('data_files') || (await sample(input, { kind: 'object' })).format)
      return { kind: 'object' };
  }
  if (namedLines && linePerObject && !outline.arrays.some(hasWrapperName)) return { kind: 'lines' };
  return layoutOfObject(outline, reading);
}

/** Account data and settings must not be sent to a model on a guess. */
function refuseStray(
  first: JsonObject,
  { file, layout }: { file: InputFile; layout: JsonLayout },
  reading: Reading,
): void {
  const account = accountFileOf(first);
  if (account) throw new Unreadable(file.source, account.what, account.remedy);
  if (file.named || layout.kind !== 'object' || reading.options.textOptional) return;
  if (Object.keys(first).some((name) => isTextName(name) && plain(name) !== 'description')) return;
  throw new Unreadable(file.source, 'one JSON object with no text field (--text-field names one)', '');
}

/** The first entries, up to one that shows a chat format. Undefined stands for one that does not parse. */
async function sample(
  { file, text }: TextFile,
  layout: JsonLayout,
): Promise<{ values: (Json | undefined)[]; format?: ChatFormat }> {
  const values: (Json | undefined)[] = [];
  let size = 0;
  for await (const batch of jsonEntries(text(), trialOf(file), { layout, limit: LIMITS.entrySize })) {
    for (const entry of batch) {
      if (entry.text.trim() === '') continue;
      const value = parseOrUndefined(entry.text.trim());
      const format = isObject(value) ? chatFormatOf(value, file.path) : undefined;
      size += entry.text.length;
      if (values.push(value) >= SAMPLE_ENTRIES || size > LIMITS.recordSize || format)
        return { values, format };
    }
  }
  return { values };
}

/** Looking must leave no trace in the report, nor stop at what the real reading will report. */
function trialOf(file: InputFile): Reading {
  return new Reading(file.source, { skipBad: true });
}
