import { isObject } from '../../core/json.js';
import type { Reading } from '../reading.js';
import { type JsonObject, parseOrUndefined } from '../text/json.js';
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
import { walkTree } from './tree.js';

type MessageBody = Pick<Message, 'role' | 'text' | 'attachments'>;

const THINKING = ['thoughts', 'reasoning_recap'];
const TOOL_KINDS = ['code', 'execution_output', 'tether_quote', 'tether_browsing_display', 'sonic_webpage'];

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
  for (const { node, active } of walkTree(nodes, asId(entry.current_node))) {
    if (!isObject(node.message)) continue;
    const body = 'fragments' in node.message ? fragments(node.message) : read(node.message);
    if (typeof body === 'string') reading.skip(body);
    else {
      const time = node.time ?? messages.at(-1)?.time ?? started;
      messages.push({ id: node.id, time, otherBranch: !active, ...body });
    }
  }
  return {
    id: asId(entry.conversation_id) ?? asId(entry.id) ?? derivedId(messages, started),
    title: nonBlank(entry.title) ?? null,
    updated: asTime(entry.update_time ?? entry.updated_at),
    messages,
  };
}

/** What the message says, or why it is skipped. */
function read(message: JsonObject): MessageBody | string {
  const { role } = asObject(message.author);
  const content = asObject(message.content);
  const metadata = asObject(message.metadata);
  const kind = nonBlank(content.content_type) ?? 'text';
  const recipient = nonBlank(message.recipient) ?? 'all';
  const parts = Array.isArray(content.parts) ? content.parts : [content.parts ?? content.text];
  // Spoken words are the `text` of an object among the parts; images are objects with none.
  const text = joined(parts.map((part) => nonBlank(isObject(part) ? part.text : part)));
  if (THINKING.includes(kind)) return SKIPPED.thinking;
  if (role === 'tool' || (role === 'assistant' && (recipient !== 'all' || TOOL_KINDS.includes(kind)))) {
    const output = text || nonBlank(content.result);
    if (!output) return SKIPPED.blank;
    return { role: 'tool', text: recipient === 'all' ? output : `${recipient}: ${output}` };
  }
  if (role === undefined) return SKIPPED.malformed;
  const hidden =
    metadata.is_visually_hidden_from_conversation === true || metadata.is_user_system_message === true;
  if ((role !== 'user' && role !== 'assistant') || hidden || recipient !== 'all') return SKIPPED.hidden;
  if (kind === 'user_editable_context' || kind === 'model_editable_context') return SKIPPED.hidden;
  if (kind !== 'text' && kind !== 'multimodal_text')
    return `messages of kind ${JSON.stringify(kind.slice(0, 40))}`;
  const attachments = asObjects(metadata.attachments).flatMap((file) => nonBlank(file.name) ?? []);
  const visible = role === 'assistant' ? withoutCitations(text) : text;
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

/** An `entity` span is a name in the sentence, so its name stays. */
function withoutCitations(text: string): string {
  return text
    .replace(/【[\d:]+†[^【】]*】/g, '')
    .replace(/\ue200([^\ue200\ue201]*)\ue201/g, (_, span: string) => {
      const [label, body = ''] = span.split('\ue202');
      const entity = label?.endsWith('entity') ? parseOrUndefined(body) : undefined;
      return (Array.isArray(entity) && nonBlank(entity[1])) || '';
    })
    .replace(/[\ue200-\ue206]/g, '');
}
