import { isObject } from '../../core/json.js';
import type { Json } from '../../schema/json.js';
import { nonBlank, objectsOf } from '../chats/conversation.js';
import { isTaskFile } from '../chats/cowork.js';
import { CHAT_READERS, type ChatFile, type ChatReader } from '../chats/formats.js';
import { accountFileOf } from '../chats/side-files.js';
import { type InputFile, Unreadable } from '../files/file.js';
import { LIMITS } from '../limits.js';
import { Reading } from '../reading.js';
import { isTextName, normalizeName } from '../tables/columns.js';
import { gridDrafts } from '../tables/grid.js';
import { jsonGrid, jsonRows } from '../tables/json.js';
import { rowsToDrafts } from '../tables/rows.js';
import { type JsonObject, parseOrUndefined } from '../text/json.js';
import {
  hasWrapperName,
  type JsonLayout,
  jsonEntries,
  layoutOfObject,
  looksLikeJsonLines,
  outlineOf,
} from '../text/json-layout.js';
import type { Line } from '../text/lines.js';
import {
  type Candidate,
  type Content,
  CSV_EXTENSIONS,
  type DecodedText,
  MARKDOWN_EXTENSIONS,
  PAGE_EXTENSION,
  TEXT_EXTENSIONS,
} from './reader.js';

type TextFile = Candidate & DecodedText;

const SAMPLE_ENTRIES = 200;
const JSON_LINES = /^(jsonl|ndjson)$/;
const OPENS_OBJECT = /^\s*\{\s*["}]/;
const OPENS_ARRAY = /^\s*\[\s*(\{\s*"|"(?:[^"\\]|\\.){0,4096}"\s*(,|\]\s*$)|\[\s*["\d]|\]\s*$)/;
/** Keys that suggest a chat export, whose inner arrays must not be mistaken for a table of records. */
const CHAT_KEYS = ['mapping', 'chat_messages', 'conversation_turns', 'parentUuid', 'payload', 'data_files'];

/** Reads JSON, JSONL and the chat exports that are written in them. */
export async function readJson(candidate: Candidate): Promise<Content | undefined> {
  const { file, extension, reading } = candidate;
  if (MARKDOWN_EXTENSIONS.includes(extension) || PAGE_EXTENSION.test(extension)) return undefined;
  const { head: start, text } = await candidate.decode();
  const namedJson = extension === 'json' || JSON_LINES.test(extension);
  const head = namedJson ? start.replace(/^```\w*\s+/, '') : start;
  if (!namedJson && !looksLikeJsonLines(head) && !OPENS_OBJECT.test(head) && !OPENS_ARRAY.test(head))
    return undefined;

  const input = { ...candidate, head, text };
  const layout = await layoutOf(input);
  if (layout === 'task') {
    const [task] = (await sample(input, { kind: 'object' })).values;
    return { kind: 'task', format: 'cowork', title: isObject(task) ? nonBlank(task.title) : undefined };
  }
  const entries = (limit: number): AsyncIterable<Line[]> => jsonEntries(text(), reading, { layout, limit });
  const { values, chatReader } = await sample(input, layout);
  if (chatReader) {
    const { format, read } = chatReader;
    const conversations: ChatFile['conversations'] = (attachments) =>
      read({ entries: objectsOf(entries(LIMITS.entrySize), reading), path: file.path, reading, attachments });
    return { kind: 'chat', format, chat: { format, conversations } };
  }

  const [first] = values;
  if (isObject(first) && 'thread_name' in first && /\/session_index\.jsonl[^/]*$/.test(file.path)) {
    // A session that is renamed gets a later line.
    const titles = new Map<string, string>();
    for await (const { entry } of objectsOf(entries(LIMITS.recordSize), reading)) {
      const [id, title] = [nonBlank(entry.id), nonBlank(entry.thread_name)];
      if (id && title) titles.set(id, title);
    }
    return { kind: 'titles', format: 'codex', titles };
  }

  const parsed = values.filter((value) => value !== undefined);
  const broken = parsed.length === 0 && !/^\s*\[\s*\]\s*$/.test(head);
  // Prose and CSV can open like JSON, but then do not go on like it.
  const doubtful = broken || (layout.kind !== 'lines' && parsed.length < values.length);
  if (doubtful && [...TEXT_EXTENSIONS, ...CSV_EXTENSIONS].includes(extension)) return undefined;
  if (doubtful && file.included && !namedJson) return undefined;
  if (doubtful && !/^\s*[[{]/.test(head)) {
    const { sniffDialect } = await import('../tables/csv.js');
    if (sniffDialect(head, reading.options.textField).certain) return undefined;
  }
  if (broken && !file.named && !JSON_LINES.test(extension))
    throw new Unreadable(file.source, 'not valid JSON', '');
  if (isObject(parsed[0]) && reading.options.textField === undefined)
    refuseSettings(parsed[0], input, layout);

  return {
    kind: 'records',
    format: layout.kind === 'lines' ? 'jsonl' : 'json',
    singleObject: layout.kind === 'object',
    drafts: () =>
      parsed.length > 0 && parsed.every(Array.isArray)
        ? gridDrafts(jsonGrid(entries(LIMITS.recordSize), reading), reading, { strict: false })
        : rowsToDrafts(
            jsonRows(entries(LIMITS.recordSize), reading, { strings: !parsed.some(isObject) }),
            reading,
          ),
  };
}

async function layoutOf(input: TextFile): Promise<JsonLayout | 'task'> {
  const { file, extension, head, reading } = input;
  const namedLines = JSON_LINES.test(extension);
  const arrayPerLine = /^\[.*\][ \t]*[\r\n]+\[\s*[^\s{]/.test(head);
  if (looksLikeJsonLines(head) || arrayPerLine) return { kind: 'lines' };
  if (!OPENS_OBJECT.test(head)) return { kind: namedLines && !OPENS_ARRAY.test(head) ? 'lines' : 'values' };

  const outline = await outlineOf(input.text(), dryRun(file));
  // Objects may also be indented, or run together with no line break between them.
  const linePerObject = !/^\s*\{[ \t]*[\r\n]|^[^\r\n]*\} *\{"/.test(head);
  if (outline.followed) return { kind: linePerObject ? 'lines' : 'values' };
  if (isTaskFile(file.path, outline.keys)) return 'task';
  if (CHAT_KEYS.some((key) => outline.keys.has(key))) {
    if (outline.keys.has('data_files') || (await sample(input, { kind: 'object' })).chatReader)
      return { kind: 'object' };
  }
  if (namedLines && linePerObject && !outline.arrays.some(hasWrapperName)) return { kind: 'lines' };
  return layoutOfObject(outline, reading);
}

/** Account data and settings must not be sent to a model on a guess. */
function refuseSettings(first: JsonObject, { file, reading }: TextFile, layout: JsonLayout): void {
  const account = accountFileOf(first);
  if (account) throw new Unreadable(file.source, account.what, account.remedy);
  if (file.named || layout.kind !== 'object' || reading.options.textOptional) return;
  if (Object.keys(first).some((name) => isTextName(name) && normalizeName(name) !== 'description')) return;
  throw new Unreadable(file.source, 'one JSON object with no text field (--text-field names one)', '');
}

/** The first entries, up to one that shows a chat format. Undefined stands for one that does not parse. */
async function sample(
  { file, text }: TextFile,
  layout: JsonLayout,
): Promise<{ values: (Json | undefined)[]; chatReader?: ChatReader }> {
  const values: (Json | undefined)[] = [];
  let size = 0;
  for await (const batch of jsonEntries(text(), dryRun(file), { layout, limit: LIMITS.entrySize })) {
    for (const entry of batch) {
      if (entry.text.trim() === '') continue;
      const value = parseOrUndefined(entry.text.trim());
      const chatReader = CHAT_READERS.find(({ matches }) => isObject(value) && matches(value, file.path));
      size += entry.text.length;
      if (values.push(value) >= SAMPLE_ENTRIES || size > LIMITS.recordSize || chatReader)
        return { values, chatReader };
    }
  }
  return { values };
}

/** Detection uses its own `Reading`, so that it adds nothing to the report and does not stop at a bad row. */
function dryRun(file: InputFile): Reading {
  return new Reading(file.source, { skipBad: true });
}
