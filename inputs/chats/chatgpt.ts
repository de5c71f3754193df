import { isObject } from '../../core/json.js';
import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';
import { canvasText, isResearch, partsOf, reportText } from './chatgpt-answers.js';
import {
  asId,
  asObject,
  asObjects,
  asTime,
  type Conversation,
  derivedId,
  joined,
  type Message,
  nonBlank,
  SKIPPED,
} from './conversation.js';
import { withoutMarkup } from './openai-markup.js';
import { walkTree } from './tree.js';
import { reportUnknown } from './unknown.js';

type MessageBody = Pick<Message, 'role' | 'text' | 'attachments'>;

const THINKING = ['thoughts', 'reasoning_recap'];
const TOOL_KINDS = ['code', 'execution_output', 'tether_quote', 'tether_browsing_display', 'sonic_webpage'];
const HIDDEN_KINDS = [
  'user_editable_context',
  'model_editable_context',
  'app_pairing_content',
  'system_error',
];

function nodesOf(entry: JsonObject): JsonObject[] {
  return Object.values(asObject(entry.mapping)).filter(isObject);
}

/** DeepSeek exports the same tree as ChatGPT, with messages of another shape. */
export function isDeepseekEntry(entry: JsonObject): boolean {
  return nodesOf(entry).some((node) => 'fragments' in asObject(node.message));
}

export function isChatgptEntry(entry: JsonObject): boolean {
  const hasMetadata = isObject(entry.mapping) && ('current_node' in entry || 'create_time' in entry);
  return hasMetadata || nodesOf(entry).some((node) => 'message' in node);
}

export function chatgptConversation(entry: JsonObject, reading: Reading): Conversation | undefined {
  if (!isObject(entry.mapping)) return undefined;
  const nodes = Object.entries(entry.mapping).map(([id, node]) => {
    const { message, parent } = asObject(node);
    if (!isObject(node) || (message != null && !isObject(message))) reading.skip(SKIPPED.malformed);
    const { create_time, inserted_at } = asObject(message);
    return { id, parent: asId(parent), time: asTime(create_time ?? inserted_at), message };
  });
  const started = asTime(entry.create_time ?? entry.inserted_at);
  const messages: Message[] = [];
  /** Several messages can carry one report. */
  const reports = new Set<string>();
  let researched = false;
  for (const { node, active } of walkTree(nodes, asId(entry.current_node))) {
    if (!isObject(node.message)) continue;
    researched ||= isResearch(node.message);
    const report = withoutMarkup(reportText(node.message), reading);
    let body: MessageBody | string | undefined = { role: 'assistant', text: report };
    if (report === '')
      body = 'fragments' in node.message ? fragments(node.message) : read(node.message, reading);
    if (typeof body === 'object' && body.role === 'assistant' && reports.has(`${active} ${body.text}`))
      body = SKIPPED.duplicate;
    if (report !== '') reports.add(`${active} ${report}`);
    if (typeof body === 'string') reading.skip(body);
    else if (body !== undefined) {
      const time = node.time ?? messages.at(-1)?.time ?? started;
      messages.push({ id: node.id, time, otherBranch: !active, ...body });
    }
  }
  if (researched && reports.size === 0) reading.skip('deep research whose report is not in the export');
  return {
    id: asId(entry.conversation_id) ?? asId(entry.id) ?? derivedId(messages, started),
    title: nonBlank(entry.title) ?? null,
    updated: asTime(entry.update_time ?? entry.updated_at),
    messages,
  };
}

/** What the message says, or why it is skipped. Undefined if it has been reported as unknown. */
function read(message: JsonObject, reading: Reading): MessageBody | string | undefined {
  const { role } = asObject(message.author);
  const content = asObject(message.content);
  const metadata = asObject(message.metadata);
  const kind = nonBlank(content.content_type) ?? 'text';
  const recipient = nonBlank(message.recipient) ?? 'all';
  const { parts, text } = partsOf(message);
  if (THINKING.includes(kind)) return SKIPPED.thinking;
  const canvas = role === 'assistant' ? canvasText(message) : '';
  if (canvas !== '') return { role: 'assistant', text: withoutMarkup(canvas, reading) };
  if (role === 'tool' || (role === 'assistant' && (recipient !== 'all' || TOOL_KINDS.includes(kind)))) {
    const output = text || nonBlank(content.result);
    if (!output) return SKIPPED.blank;
    return { role: 'tool', text: recipient === 'all' ? output : `${recipient}: ${output}` };
  }
  if (role === undefined) return SKIPPED.malformed;
  const hidden =
    metadata.is_visually_hidden_from_conversation === true || metadata.is_user_system_message === true;
  if ((role !== 'user' && role !== 'assistant') || hidden || recipient !== 'all') return SKIPPED.hidden;
  if (HIDDEN_KINDS.includes(kind)) return SKIPPED.hidden;
  if (kind !== 'text' && kind !== 'multimodal_text')
    return reportUnknown(reading, kind, content)
      ? undefined
      : `messages of kind ${JSON.stringify(kind.slice(0, 40))}`;
  const attachments = asObjects(metadata.attachments).flatMap((file) => nonBlank(file.name) ?? []);
  const visible = role === 'assistant' ? withoutMarkup(text, reading) : text;
  if (/\S/.test(visible)) return { role, text: visible, attachments };
  return attachments.length > 0 || parts.some(isObject) ? SKIPPED.attachmentOnly : SKIPPED.blank;
}

function fragments(message: JsonObject): MessageBody | string {
  const of = (type: string): string =>
    joined(
      asObjects(message.fragments).map((part) => (part.type === type ? nonBlank(part.content) : undefined)),
    );
  if (of('REQUEST')) return { role: 'user', text: of('REQUEST') };
  return of('RESPONSE') ? { role: 'assistant', text: of('RESPONSE') } : SKIPPED.blank;
}
