import { isObject } from '../../core/json.js';
import type { Json } from '../../schema/json.js';
import { type JsonObject, parseOrUndefined } from '../text/json.js';
import { promptOf, wrappingTagOf } from './codex-prompt.js';
import {
  asId,
  asObject,
  asObjects,
  asTime,
  type Conversation,
  derivedId,
  digest,
  type JsonChat,
  joined,
  type Message,
  nonBlank,
  SKIPPED,
  toolText,
} from './conversation.js';
import { withoutMarkup } from './openai-markup.js';
import { reportUnknown } from './unknown.js';

const BOOKKEEPING =
  /^(session_meta|turn_context|world_state|compact\w+|context_compaction|ghost_snapshot|token_\w+|inter_agent_\w+|agent_message)$/;
/** Events that hold text, but none that was said. */
const STATUS_EVENT =
  /reasoning|error|warning|notice|background|review|^(undo|turn|task|thread|plan|exec|patch|mcp|collab|realtime|hook)|_(begin|end|delta)$/i;
/** Another agent's message is stored as the assistant's. */
const FROM_AGENT = /^(Message Type: [A-Z_]+\nTask name: |\{"author":"[^"]*","recipient":)/;
const EVENT_ROLES = new Map<Json | undefined, 'user' | 'assistant'>([
  ['user_message', 'user'],
  ['UserMessage', 'user'],
  ['agent_message', 'assistant'],
  ['AgentMessage', 'assistant'],
]);

export function isCodexLine(line: JsonObject): boolean {
  const envelopes: Json[] = ['session_meta', 'response_item', 'event_msg', 'turn_context'];
  if (isObject(line.payload) && envelopes.includes(line.type ?? null)) return true;
  // The earliest files have no envelope.
  const typed = asObjects(line.content).some(({ type }) => type === 'input_text' || type === 'output_text');
  return line.type === 'message' && 'role' in line && typed;
}

/** Turns are logged twice. Response items are the fuller record, so events serve only a file that has none. */
export async function* readCodex({ entries, path, reading }: JsonChat): AsyncGenerator<Conversation> {
  let items: Message[] = [];
  const events: Message[] = [];
  const headers: JsonObject[] = [];
  /** The blocks of each user's item that may have been typed. */
  const prompts = new Map<Message, string[]>();
  let title: string | undefined;
  for await (const { line, entry } of entries) {
    const payload = isObject(entry.payload) ? entry.payload : entry;
    const type = nonBlank(payload.type) ?? '';
    const common = { id: String(line), time: asTime(entry.timestamp) ?? asTime(headers[0]?.timestamp) };
    const addMessage = (into: Message[], role: Json | undefined, texts: (string | undefined)[]): void => {
      const blocks = texts.map((text = '') => {
        if (role === 'assistant') return FROM_AGENT.test(text) ? '' : withoutMarkup(text, reading);
        return role === 'user' ? promptOf(text) : '';
      });
      if (joined(blocks) === '') {
        reading.skip(joined(texts) || texts.length === 0 ? SKIPPED.hidden : SKIPPED.blank);
        return;
      }
      const message: Message = {
        ...common,
        role: role === 'user' ? role : 'assistant',
        text: joined(blocks),
      };
      into.push(message);
      if (role === 'user' && into === items) prompts.set(message, blocks);
    };
    if (entry.type === 'event_msg') {
      const item = type === 'item_completed' ? asObject(payload.item) : payload;
      const role = EVENT_ROLES.get(item.type);
      if (role) addMessage(events, role, textsOf(item.message ?? item.content));
      else if (
        STATUS_EVENT.test(type) ||
        !reportUnknown(reading, type, [payload.message ?? payload.text ?? null])
      )
        reading.skip(SKIPPED.bookkeeping);
      if (type === 'thread_name_updated') title = nonBlank(payload.thread_name);
      if (type === 'thread_rolled_back')
        for (const stream of [items, events]) rollBack(stream, payload.num_turns);
    } else if (type === 'message')
      addMessage(
        items,
        payload.role,
        payload.role === 'user' ? ownTextsOf(payload) : textsOf(payload.content),
      );
    else if (type === 'reasoning') reading.skip(SKIPPED.thinking);
    else if (/_(call|output|result)$/.test(type)) {
      if (notesOf(payload) !== '') items.push({ ...common, role: 'user', text: notesOf(payload) });
      else if (reading.options.tools) items.push({ ...common, role: 'tool', text: callText(payload) });
      else reading.skip(SKIPPED.tools);
    } else {
      const isHeader = entry.type === 'session_meta' || (line === 1 && 'id' in entry);
      if (isHeader && items.length + events.length === 0) headers.push(payload);
      const kind = entry.type === 'response_item' ? type : (nonBlank(entry.type) ?? '');
      if (isHeader || BOOKKEEPING.test(kind) || !reportUnknown(reading, kind, payload))
        reading.skip(SKIPPED.bookkeeping);
    }
  }

  // Codex keeps adding kinds of injected block. One that the person typed would also be logged as an event.
  for (const [message, blocks] of prompts) {
    const isTyped = (text: string): boolean => {
      const tag = wrappingTagOf(text);
      if (tag === undefined || events.some((event) => event.text.includes(text.trim()))) return true;
      return !reportUnknown(reading, tag, { text });
    };
    message.text = joined(blocks.filter(isTyped));
  }
  items = items.filter((message) => message.text !== '' || message.role === 'tool');

  const complete = items.some((message) => message.role !== 'tool');
  if (complete) reading.skip(SKIPPED.duplicate, events.length);
  const said = complete ? items : [...items, ...events].sort((a, b) => Number(a.id) - Number(b.id));
  const [header = {}] = headers;
  const id = asId(header.id) ?? /rollout-[^/]*([\da-f-]{36})\.jsonl/.exec(path)?.[1] ?? derivedId(said);
  // A fork opens with its ancestors' headers and history. The same history under the same root is the same message.
  const root = headers.at(-1) ?? {};
  let history = asId(root.forked_from_id) ?? asId(root.id) ?? id;
  const inherited = history !== id;
  const subagent = 'subagent' in asObject(header.source);
  let calls = history;
  const messages = said.map((message) => {
    // Tool calls stay out of the history, since a fork may leave them behind.
    const key = digest(message.role === 'tool' ? calls : history, message.role, message.text);
    calls = key;
    if (message.role !== 'tool') history = key;
    return { ...message, id: `${id}:${message.id}`, key, inherited, subagent };
  });
  yield { id, title: title ?? null, messages };
}

function textsOf(content: Json | undefined): (string | undefined)[] {
  return Array.isArray(content)
    ? asObjects(content).map((block) => nonBlank(block.text))
    : [nonBlank(content)];
}

/** Newer files say of each block of a message who wrote it, as in `user.text` or `agents_md.instructions`. */
function ownTextsOf({
  content,
  internal_chat_message_metadata_passthrough: metadata,
}: JsonObject): (string | undefined)[] {
  const { content_item_kinds: kinds } = asObject(metadata);
  const texts = textsOf(content);
  if (!Array.isArray(kinds) || kinds.length !== texts.length) return texts;
  return texts.filter((_, position) => !/^(?!user\.)\w+\./.test(nonBlank(kinds[position]) ?? ''));
}

/** The notes that a person typed beside their answers to the model's questions, which come back as a tool's output. */
function notesOf({ output }: JsonObject): string {
  const { answers } = asObject(
    typeof output === 'string' && output.startsWith('{"answers"') ? parseOrUndefined(output) : null,
  );
  const given = Object.values(asObject(answers)).flatMap((question) => asObject(question).answers);
  return joined(given.map((answer) => /^user_note: ([\s\S]*)/.exec(nonBlank(answer) ?? '')?.[1]));
}

function callText(item: JsonObject): string {
  const type = nonBlank(item.type) ?? '';
  if (!type.endsWith('_call')) return toolText(item.output ?? item.result ?? item.tools);
  const name = nonBlank(item.name) ?? nonBlank(asObject(item.function).name) ?? type;
  return `${name}: ${toolText(item.arguments ?? item.input ?? item.action)}`;
}

function rollBack(messages: Message[], turns: Json | undefined): void {
  let left = typeof turns === 'number' ? turns : 0;
  for (const message of messages.toReversed()) {
    if (left <= 0) return;
    if (message.role === 'user' && !message.otherBranch) left--;
    message.otherBranch = true;
  }
}
