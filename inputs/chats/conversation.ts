import { createHash } from 'node:crypto';
import { isObject } from '../../core/json.js';
import type { Json } from '../../schema/json.js';
import { LIMITS } from '../limits.js';
import type { Reading } from '../reading.js';
import { type JsonObject, parseOrUndefined } from '../text/json.js';
import type { Line } from '../text/lines.js';

export interface Message {
  id: string;
  role: 'user' | 'assistant' | 'tool';
  time: string | null;
  text: string;
  /** On a branch that was edited, retried or rewound away. */
  otherBranch?: boolean;
  subagent?: boolean;
  attachments?: string[];
  /** Set where one message can turn up in several conversations; equal keys mean the same message. */
  key?: string;
  /** Copied from another conversation, as by a fork. If both are read, the original keeps it. */
  inherited?: boolean;
}

/** Every message that has text, in order. Which of them are wanted is decided later, alike for all formats. */
export interface Conversation {
  id: string;
  title: string | null;
  /** When the export says that it last changed. */
  updated?: string | null;
  messages: Message[];
}

/** A chat export in JSON, as its reader gets it. */
export interface JsonChat {
  entries: AsyncIterable<{ line: number; entry: JsonObject }>;
  path: string;
  reading: Reading;
  attachments: Set<string>;
}

export const SKIPPED = {
  malformed: 'malformed entries',
  blank: 'messages with no text',
  attachmentOnly: 'messages with only attachments',
  thinking: 'thinking',
  hidden: 'hidden or injected messages',
  bookkeeping: 'bookkeeping lines',
  duplicate: 'duplicate messages',
  otherProducts: 'activity in other Google products',
  tools: 'tool calls and results (--tools adds them)',
} as const;

/** The entries that are objects. Any other is counted as malformed, and never stops the reading. */
export async function* objectsOf(batches: AsyncIterable<Line[]>, reading: Reading): JsonChat['entries'] {
  for await (const batch of batches) {
    for (const { line, text } of batch) {
      if (!/\S/.test(text)) continue;
      // A failed parse is slow, and a damaged file can split into a stray bracket for each of its bytes.
      const entry = /^\s*\{/.test(text) ? parseOrUndefined(text.trim()) : undefined;
      if (isObject(entry)) yield { line, entry };
      else reading.skip(SKIPPED.malformed);
    }
  }
}

// Exports have no documented schema, so every field is read through one of these.

export function asObject(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

export function asObjects(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** Undefined unless it is a string that is not blank. */
export function nonBlank(value: Json | undefined): string | undefined {
  return typeof value === 'string' && /\S/.test(value) ? value : undefined;
}

export function asId(value: Json | undefined): string | undefined {
  return typeof value === 'number' ? String(value) : nonBlank(value);
}

/** From epoch seconds, epoch milliseconds or ISO 8601; a time with no zone is taken as UTC. */
export function asTime(value: Json | undefined): string | null {
  let milliseconds = Number.NaN;
  if (typeof value === 'number' && value > 0) milliseconds = value < 1e11 ? value * 1000 : value;
  if (typeof value === 'string' && /^\d{4}-\d\d-\d\d/.test(value)) {
    milliseconds = Date.parse(/[T ][\d:.]+$/.test(value) ? `${value}Z` : value);
  }
  return milliseconds < Date.UTC(9999, 0) ? new Date(milliseconds).toISOString() : null;
}

export function joined(texts: (string | undefined)[]): string {
  return texts.filter((text) => nonBlank(text) !== undefined).join('\n\n');
}

export function digest(...parts: (string | null | undefined)[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);
}

/** For a conversation with no id of its own. It hashes only the first message, so it is stable as the chat grows. */
export function derivedId(messages: Message[], started?: string | null): string {
  const first = messages.find((message) => message.role !== 'tool');
  return digest(started, first?.time, first?.text);
}

/** The text of a tool's input or output: a string, text blocks, or any other JSON. */
export function toolText(value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  if (typeof value === 'string') return value;
  if (Array.isArray(value) && value.every((block) => isObject(block) && 'type' in block)) {
    return joined(asObjects(value).map((block) => nonBlank(block.text)));
  }
  return withinNesting(value) ? JSON.stringify(value) : '';
}

function withinNesting(value: Json, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth < LIMITS.nesting && Object.values(value).every((child) => withinNesting(child, depth + 1));
}

/** The text of Anthropic's `tool_use` and `tool_result` blocks; undefined for any other. */
export function toolBlockText(block: JsonObject): string | undefined {
  const type = nonBlank(block.type) ?? '';
  if (type.endsWith('tool_use')) return `${nonBlank(block.name) ?? 'tool'}: ${toolText(block.input)}`;
  return type.endsWith('tool_result') ? toolText(block.content) : undefined;
}

/** Rewrites each `<tag …>…</tag>`. It makes one pass, where a lazy pattern would be quadratic in unclosed tags. */
export function replaceSpans(
  text: string,
  tag: string,
  replace: (span: string) => string = () => '',
): string {
  const closing = `</${tag}>`;
  let result = '';
  let at = 0;
  for (;;) {
    const start = text.indexOf(`<${tag}`, at);
    const end = start === -1 ? -1 : text.indexOf(closing, start);
    if (end === -1) return at === 0 ? text : (result + text.slice(at)).trim();
    result += text.slice(at, start) + replace(text.slice(start, end + closing.length));
    at = end + closing.length;
  }
}
