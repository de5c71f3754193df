/** Answers that ChatGPT shows beside the chat, and stores outside any message's text. */
import { isObject } from '../../core/json.js';
import type { Json } from '../../schema/json.js';
import { type JsonObject, parseOrUndefined } from '../text/json.js';
import { asObject, asObjects, joined, nonBlank } from './conversation.js';

const DEPTH = 8;

/** Spoken words are the `text` of an object among the parts; images are objects with none. */
export function partsOf(message: JsonObject): { parts: (Json | undefined)[]; text: string } {
  const content = asObject(message.content);
  const parts = Array.isArray(content.parts) ? content.parts : [content.parts ?? content.text];
  return { parts, text: joined(parts.map((part) => nonBlank(isObject(part) ? part.text : part))) };
}

/** What a call writes on a canvas: a new document, the new text of an edit, or comments. */
export function canvasText(message: JsonObject): string {
  if (!nonBlank(message.recipient)?.startsWith('canmore.')) return '';
  const { text } = partsOf(message);
  const call = parseOrUndefined(text);
  // A call that was cut off is not JSON, but holds the document so far.
  if (!isObject(call)) return text;
  return joined([
    nonBlank(call.content),
    ...asObjects(call.updates).map((update) => nonBlank(update.replacement)),
    ...asObjects(call.comments).map((comment) => nonBlank(comment.comment)),
  ]);
}

/** A research report is in a widget's state, which a message's metadata or text carries, or is a tool's own text. */
export function reportText(message: JsonObject): string {
  const { role } = asObject(message.author);
  const metadata = asObject(message.metadata);
  const { parts, text } = partsOf(message);
  const carriers = [
    metadata,
    ...(role === 'tool' || role === 'system' || metadata.is_visually_hidden_from_conversation ? parts : []),
  ];
  const isReport =
    metadata.is_async_task_result_message === true || (isResearch(message) && /^\s*# /.test(text));
  return reportIn(carriers, 0) || (isReport && role !== 'user' ? text : '');
}

/** Whether a tool's message stands for a run of deep research. */
export function isResearch(message: JsonObject): boolean {
  const { chatgpt_sdk, invoked_resource } = asObject(message.metadata);
  const addresses = [asObject(chatgpt_sdk).resolved_pineapple_uri, asObject(invoked_resource).resource_uri];
  return (
    asObject(message.author).role === 'tool' &&
    addresses.some((uri) => nonBlank(uri)?.includes('deep_research'))
  );
}

/** The state may be an object, JSON text, or JSON text after a sentence that introduces it. */
function reportIn(value: Json | undefined | (Json | undefined)[], depth: number): string {
  if (depth > DEPTH) return '';
  if (typeof value === 'string') {
    if (!value.includes('report_message')) return '';
    return reportIn(parseOrUndefined(value.slice(value.indexOf('{'), value.lastIndexOf('}') + 1)), depth + 1);
  }
  if (typeof value !== 'object' || value === null) return '';
  // The current state comes first, since a snapshot beside it may hold a draft.
  const children = Array.isArray(value) ? value : [value.widget_state, ...Object.values(value)];
  let report = Array.isArray(value) ? '' : partsOf(asObject(value.report_message)).text;
  for (const child of children) report ||= reportIn(child, depth + 1);
  return report;
}
