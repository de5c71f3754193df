import { isObject } from '../../core/json.js';
import type { Json } from '../../schema/json.js';
import type { JsonObject } from '../text/json.js';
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

const INJECTED =
  /^\s*(# AGENTS\.md|<\/?(environment_context|user_instructions|permissions instructions|turn_aborted|skill|subagent_notification|user_shell_command|image)[\s>])/;
/** The editor extension puts the open files above this heading. */
const REQUEST = '## My request for Codex:';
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
  const items: Message[] = [];
  const events: Message[] = [];
  const headers: JsonObject[] = [];
  let title: string | undefined;
  for await (const { line, entry } of entries) {
    const payload = isObject(entry.payload) ? entry.payload : entry;
    const type = nonBlank(payload.type) ?? '';
    const common = { id: String(line), time: asTime(entry.timestamp) ?? asTime(headers[0]?.timestamp) };
    const addMessage = (into: Message[], role: Json | undefined, texts: (string | undefined)[]): void => {
      const text = joined(role === 'user' ? texts.map(promptOf) : texts);
      if ((role === 'user' || role === 'assistant') && text) into.push({ ...common, role, text });
      else reading.skip(joined(texts) ? SKIPPED.hidden : SKIPPED.blank);
    };
    if (entry.type === 'event_msg') {
      const item = type === 'item_completed' ? asObject(payload.item) : payload;
      const role = EVENT_ROLES.get(item.type);
      if (role) addMessage(events, role, textsOf(item.message ?? item.content));
      else reading.skip(SKIPPED.bookkeeping);
      if (type === 'thread_name_updated') title = nonBlank(payload.thread_name);
      if (type === 'thread_rolled_back')
        for (const stream of [items, events]) rollBack(stream, payload.num_turns);
    } else if (type === 'message') addMessage(items, payload.role, textsOf(payload.content));
    else if (type === 'reasoning') reading.skip(SKIPPED.thinking);
    else if (/_(call|output|result)$/.test(type)) {
      if (reading.options.tools) items.push({ ...common, role: 'tool', text: callText(payload) });
      else reading.skip(SKIPPED.tools);
    } else {
      const isHeader = entry.type === 'session_meta' || (line === 1 && 'id' in entry);
      if (isHeader && items.length + events.length === 0) headers.push(payload);
      reading.skip(SKIPPED.bookkeeping);
    }
  }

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

function promptOf(text = ''): string {
  if (INJECTED.test(text)) return '';
  const request = text.startsWith('# Context from my IDE') ? text.indexOf(REQUEST) : -1;
  return request === -1 ? text : text.slice(request + REQUEST.length).trim();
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
