import { isObject } from '../../core/json.js';
import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';
import {
  asId,
  asObjects,
  asTime,
  type Conversation,
  derivedId,
  joined,
  type Message,
  nonBlank,
  replaceSpans,
  SKIPPED,
  toolBlockText,
} from './conversation.js';
import { type TreeNode, walkTree } from './tree.js';

const PLACEHOLDER = /(```\s)?This block is not supported[^\n`]*(\s```)?/g;

export function claudeAiConversation(entry: JsonObject, reading: Reading): Conversation | undefined {
  if (!Array.isArray(entry.chat_messages)) return undefined;
  const listed = entry.chat_messages.filter(isObject);
  reading.skip(SKIPPED.malformed, entry.chat_messages.length - listed.length);
  const ids = new Set(listed.map((message) => asId(message.uuid)));
  // Older exports have no parents, and are one branch in the order listed.
  const linked = listed.some(
    (message) => message.parent_message_uuid && ids.has(asId(message.parent_message_uuid)),
  );
  const nodes: (TreeNode & { message: JsonObject })[] = [];
  for (const [position, message] of listed.entries()) {
    const parent = 'parent_message_uuid' in message ? asId(message.parent_message_uuid) : nodes.at(-1)?.id;
    nodes.push({
      id: asId(message.uuid) ?? String(position),
      parent,
      time: asTime(message.created_at),
      message,
    });
  }
  const ordered = linked
    ? walkTree(nodes, asId(entry.current_leaf_message_uuid))
    : nodes.map((node) => ({ node, active: true }));
  const messages = ordered.flatMap(({ node, active }) =>
    read(node.message, { id: node.id, time: node.time, otherBranch: !active }, reading),
  );
  return {
    id: asId(entry.uuid) ?? derivedId(messages, asTime(entry.created_at)),
    title: nonBlank(entry.name) ?? null,
    updated: asTime(entry.updated_at),
    messages,
  };
}

/** The message, then its tool calls and their results. */
function read(message: JsonObject, common: Omit<Message, 'role' | 'text'>, reading: Reading): Message[] {
  const role = message.sender === 'human' ? 'user' : message.sender;
  if (role !== 'user' && role !== 'assistant') {
    reading.skip(SKIPPED.malformed);
    return [];
  }
  const blocks = asObjects(message.content);
  const thoughts = blocks.filter((block) => block.type === 'thinking');
  reading.skip(SKIPPED.thinking, thoughts.length);
  const tools = blocks.flatMap((block) => nonBlank(toolBlockText(block)) ?? []);
  let text = joined(blocks.map((block) => (block.type === 'text' ? nonBlank(block.text) : undefined)));
  if (text === '') {
    // `message.text` concatenates all blocks, including hidden ones such as thinking.
    const hidden = blocks.flatMap((block) => nonBlank(block.thinking ?? block.prompt ?? block.text) ?? []);
    const flat = nonBlank(message.text) ?? '';
    text = hidden.reduce((rest, part) => rest.replace(part, ''), flat).replace(PLACEHOLDER, '');
    if (text !== flat) text = text.trim();
  }
  if (role === 'assistant') {
    text = replaceSpans(replaceSpans(text, 'antThinking'), 'antArtifact', (span) => {
      const [opening = '', title = 'untitled'] = /^<[^>]*?\btitle="([^"]*)"[^>]*>|^<[^>]*>/.exec(span) ?? [];
      tools.push(`artifact: ${span.slice(opening.length, span.lastIndexOf('<')).trim()}`);
      return `[Artifact: ${title}]`;
    });
  }
  const files = [...asObjects(message.attachments), ...asObjects(message.files)];
  const attachments = [...new Set(files.flatMap((file) => nonBlank(file.file_name) ?? []))];
  const calls = tools.map(
    (call, n): Message => ({ ...common, id: `${common.id}:${n}`, role: 'tool', text: call }),
  );
  if (/\S/.test(text)) return [{ ...common, role, text, attachments }, ...calls];
  if (calls.length === 0) reading.skip(files.length > 0 ? SKIPPED.attachmentOnly : SKIPPED.blank);
  return calls;
}
