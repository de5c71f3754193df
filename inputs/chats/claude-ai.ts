import { isObject } from '../../core/json.js';
import type { Json } from '../../schema/json.js';
import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';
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
  replaceSpans,
  SKIPPED,
  toolBlockText,
} from './conversation.js';
import { type TreeNode, walkTree } from './tree.js';
import { reportUnknown } from './unknown.js';

/** What the export writes where the app would draw something. */
const PLACEHOLDER =
  /(```\s)?(This block is not supported|Viewing artifacts created via the Analysis Tool)[^\n`]*(\s```\n?)?/g;
const CITATION_TAG = /<(?:\w+:)?cite index="[^"]*">([^<]*)<\/(?:\w+:)?cite>/g;
/** A long paste is stored as an attachment with no name, or with one that the app made up. */
const PASTE = /^(paste(d[ _-](text|content))?([ _-]\d+)?(\.txt)?)?$/i;
const SPOKEN_BLOCKS: Json[] = ['text', 'voice_note'];
const KNOWN_BLOCKS =
  /^(text|voice_note|(redacted_)?thinking|injected_prompt_block|token_budget|flag|\w*tool_(use|result))$/;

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
  for (const block of blocks) {
    const type = nonBlank(block.type) ?? '';
    if (!KNOWN_BLOCKS.test(type)) reportUnknown(reading, type, block);
  }
  const tools = blocks.flatMap((block) =>
    artifactText(block) ? [] : (nonBlank(toolBlockText(block)) ?? []),
  );
  const spoken = blocks.map((block) =>
    SPOKEN_BLOCKS.includes(block.type ?? null) ? nonBlank(block.text) : undefined,
  );
  const artifacts = blocks.map(artifactText);
  let text = joined(spoken.map((words, position) => words ?? artifacts[position]));
  if (joined(spoken) === '') {
    // `message.text` concatenates all blocks, including hidden ones such as thinking.
    const hidden = blocks.flatMap((block) => nonBlank(block.thinking ?? block.prompt ?? block.text) ?? []);
    const flat = nonBlank(message.text) ?? '';
    text = hidden.reduce((rest, part) => rest.replace(part, ''), flat).replace(PLACEHOLDER, '');
    text = joined([text === flat ? text : text.trim(), ...artifacts]);
  }
  if (role === 'assistant') text = withoutMarkup(text);
  const pastes = asObjects(message.attachments).filter(
    (file) => PASTE.test(nonBlank(file.file_name) ?? '') && nonBlank(file.extracted_content),
  );
  text = joined([...pastes.map((paste) => nonBlank(paste.extracted_content)), text]);
  const files = [...asObjects(message.attachments), ...asObjects(message.files)].filter(
    (file) => !pastes.includes(file),
  );
  const attachments = [...new Set(files.flatMap((file) => nonBlank(file.file_name) ?? []))];
  const calls = tools.map(
    (call, n): Message => ({ ...common, id: `${common.id}:${n}`, role: 'tool', text: call }),
  );
  if (/\S/.test(text)) return [{ ...common, role, text, attachments }, ...calls];
  if (calls.length === 0) reading.skip(files.length > 0 ? SKIPPED.attachmentOnly : SKIPPED.blank);
  return calls;
}

/** The text of an artifact, a delivered file or a drafted message. An edit gives only its new text. */
function artifactText({ type, name, input }: JsonObject): string | undefined {
  if (type !== 'tool_use') return undefined;
  const { content, new_str, file_text, path, variants } = asObject(input);
  if (/artifact/.test(nonBlank(name) ?? '')) return nonBlank(content) ?? nonBlank(new_str);
  if (nonBlank(path)?.includes('/outputs/')) return nonBlank(file_text) ?? nonBlank(new_str);
  return nonBlank(name)?.startsWith('message_compose')
    ? joined(asObjects(variants).map(({ body }) => nonBlank(body)))
    : undefined;
}

/** Old replies hold their thinking and their artifacts in tags. */
function withoutMarkup(reply: string): string {
  const text = replaceSpans(replaceSpans(reply, 'antThinking'), 'antArtifact', (span) =>
    span.slice(span.indexOf('>') + 1, span.lastIndexOf('<')).trim(),
  )
    .replace(PLACEHOLDER, '')
    .replace(CITATION_TAG, '$1');
  return text === reply ? reply : text.trim();
}
