import { posix } from 'node:path';
import type { Json } from '../../schema/json.js';
import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';
import { OTHER_ORIGINS, promptOf, TYPED_ORIGINS, textsOf, typedIntoTool } from './claude-code-prompt.js';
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
  toolBlockText,
} from './conversation.js';
import { coworkTaskOf } from './cowork.js';
import { reportUnknown } from './unknown.js';

const BOOKKEEPING =
  /^(system|attachment|progress|summary|result|queue-operation|last-prompt|tag|pr-link|bridge-session|atis-latch|(\w+-)?(mode|title)|agent-\w+|file-history-\w+|[\w-]+[-_](snapshot|state|event|summary|progress))$/;
const KNOWN_BLOCKS = /^(text|image|document|(redacted_)?thinking|\w*tool_(use|result|reference))$/;
const TITLES = { 'custom-title': 'customTitle', 'ai-title': 'aiTitle' };

/** A line of a Claude Code or Cowork transcript, or of a Cowork audit log. */
export function isTranscriptLine(line: JsonObject): boolean {
  const { type } = line;
  if (type === 'user' || type === 'assistant') {
    return 'content' in asObject(line.message) && ('sessionId' in line || 'parentUuid' in line);
  }
  // Some files hold nothing but bookkeeping.
  if (type === 'summary') return 'leafUuid' in line;
  if (type === 'file-history-snapshot') return 'snapshot' in line;
  const kinds: Json[] = ['queue-operation', 'last-prompt', 'permission-mode', ...Object.keys(TITLES)];
  return (
    'sessionId' in line && (kinds.includes(type ?? null) || ('parentUuid' in line && 'isSidechain' in line))
  );
}

/** A line's place in the tree of lines. */
interface Node {
  parent: Node | undefined;
  rewound: boolean;
  /** The last prompt that was typed in answer to this line. */
  prompt?: Node;
  /** The line at which its subagent starts, so that subagents that ran at once are not interleaved. */
  position: number;
  subagent: boolean;
}

/** One file is one conversation, read in file order: following parent links from the last line would lose history. */
export async function* readTranscript({ entries, path, reading }: JsonChat): AsyncGenerator<Conversation> {
  const transcript = new Transcript(reading);
  for await (const { line, entry } of entries) transcript.add(line, entry);
  yield transcript.finish(path);
}

class Transcript {
  readonly #reading: Reading;
  readonly #nodes = new Map<string, Node>();
  readonly #order: Node[] = [];
  readonly #messages: { message: Message; node: Node; session: string | undefined }[] = [];
  readonly #replies = new Map<string, Message>();
  readonly #prompts = new Set<string>();
  readonly #titles = new Map<string, string>();
  readonly #summaries: JsonObject[] = [];
  #session: string | undefined;
  #agent: string | undefined;
  #audit = false;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  add(position: number, line: JsonObject): void {
    const type = nonBlank(line.type);
    const speaks = type === 'user' || type === 'assistant';
    const content = asObject(line.message).content;
    if (type === undefined || (speaks && typeof content !== 'string' && !Array.isArray(content))) {
      this.#reading.skip(SKIPPED.malformed);
      return;
    }
    const uuid = asId(line.uuid);
    if (uuid !== undefined && this.#nodes.has(uuid)) {
      this.#reading.skip(speaks ? SKIPPED.duplicate : SKIPPED.bookkeeping);
      return;
    }
    const parent = this.#nodes.get(asId(line.parentUuid) ?? asId(line.logicalParentUuid) ?? '');
    const subagent = line.isSidechain === true || line.parent_tool_use_id != null;
    const node = {
      parent,
      rewound: false,
      subagent,
      position: subagent && parent?.subagent ? parent.position : position,
    };
    if (uuid !== undefined) this.#nodes.set(uuid, node);
    this.#order.push(node);
    this.#session ??= sessionOf(line);
    this.#agent ??= asId(line.agentId);
    this.#audit ||= '_audit_timestamp' in line;

    const attachment = asObject(line.attachment);
    if (speaks) this.#turn(line, node);
    else if (attachment.type === 'queued_command' && !attachment.isMeta) {
      const text = attachment.commandMode === 'task-notification' ? '' : promptOf(attachment.prompt);
      if (text === '') this.#reading.skip(SKIPPED.hidden);
      else if (this.#isTyped(attachment.origin ?? line.origin, text))
        this.#addMessage(line, node, { role: 'user', text });
    } else {
      for (const [kind, field] of Object.entries(TITLES)) {
        if (type === kind) this.#titles.set(kind, nonBlank(line[field]) ?? '');
      }
      if (type === 'summary') this.#summaries.push(line);
      if (BOOKKEEPING.test(type) || !reportUnknown(this.#reading, type, line))
        this.#reading.skip(SKIPPED.bookkeeping);
    }
  }

  /** Counts a turn that a person did not type. Older transcripts give no origin. */
  #isTyped(origin: Json | undefined, text: string): boolean {
    const kind = nonBlank(asObject(origin).kind ?? origin) ?? 'human';
    if (TYPED_ORIGINS.includes(kind)) return true;
    if (OTHER_ORIGINS.test(kind)) this.#reading.skip(SKIPPED.hidden);
    else reportUnknown(this.#reading, kind, { text });
    return false;
  }

  #turn(line: JsonObject, node: Node): void {
    const { content, model, id } = asObject(line.message);
    const blocks = asObjects(content);
    const tools = blocks.flatMap((block) => nonBlank(toolBlockText(block)) ?? []);
    const thoughts = blocks.filter(
      (block) => block.type === 'thinking' || block.type === 'redacted_thinking',
    );
    this.#reading.skip(SKIPPED.thinking, thoughts.length);
    const marked = ['isMeta', 'isCompactSummary', 'isSynthetic', 'isApiErrorMessage'].some(
      (mark) => line[mark],
    );
    for (const block of blocks) {
      const type = nonBlank(block.type) ?? '';
      if (!KNOWN_BLOCKS.test(type)) reportUnknown(this.#reading, type, block);
    }
    // A plan is shown as the answer, but travels as the input of a tool.
    const plans = blocks.map(({ name, input }) =>
      name === 'ExitPlanMode' ? nonBlank(asObject(input).plan) : undefined,
    );
    const intoTool = line.type === 'user' ? typedIntoTool(line) : '';
    const written = joined([intoTool, ...textsOf(content), ...plans]);
    const text = line.type === 'user' ? joined([intoTool, promptOf(content)]) : written;
    if (written === '') {
      const images = blocks.some((block) => block.type === 'image' || block.type === 'document');
      if (tools.length + thoughts.length === 0)
        this.#reading.skip(images ? SKIPPED.attachmentOnly : SKIPPED.blank);
    } else if (marked || model === '<synthetic>' || text === '') this.#reading.skip(SKIPPED.hidden);
    else if (line.type === 'assistant') this.#reply(line, node, { id: asId(id), text });
    else if (line.isReplay && this.#prompts.has(text)) this.#reading.skip(SKIPPED.duplicate);
    else if (this.#isTyped(line.origin, text)) {
      this.#prompts.add(text);
      this.#addMessage(line, node, { role: 'user', text });
      // A command such as /exit can hang off an old line without anything having been rewound.
      const typed = !node.subagent && tools.length === 0 && !written.includes('<command-name>');
      if (typed && node.parent?.prompt) node.parent.prompt.rewound = true;
      if (typed && node.parent) node.parent.prompt = node;
    }
    // Tool results are most of a transcript, so unwanted ones are not held until its end.
    if (!this.#reading.options.tools) this.#reading.skip(SKIPPED.tools, tools.length);
    else
      for (const [n, text] of tools.entries()) this.#addMessage(line, node, { role: 'tool', text }, `:${n}`);
  }

  /** One reply spans the lines that share its id. */
  #reply(line: JsonObject, node: Node, { id, text }: { id: string | undefined; text: string }): void {
    const earlier = id === undefined ? undefined : this.#replies.get(id);
    if (earlier) {
      if (earlier.text !== text) earlier.text += `\n\n${text}`;
      return;
    }
    const message = this.#addMessage(line, node, { role: 'assistant', text });
    if (id !== undefined) this.#replies.set(id, message);
  }

  #addMessage(line: JsonObject, node: Node, said: Pick<Message, 'role' | 'text'>, suffix = ''): Message {
    const time = asTime(line.timestamp) ?? asTime(line._audit_timestamp);
    const id = (asId(line.uuid) ?? digest(time, said.text, time ? '' : String(node.position))) + suffix;
    // Only a real UUID is sure to name the same message in another file.
    const key = /^[\da-f-]{36}/i.test(id) ? id : digest(id, time, said.text);
    const message: Message = { id, time, key, subagent: node.subagent, ...said };
    this.#messages.push({ message, node, session: sessionOf(line) });
    return message;
  }

  finish(path: string): Conversation {
    for (const node of this.#order) node.rewound ||= node.parent?.rewound ?? false;
    const own = this.#messages.filter(({ node }) => !node.subagent);
    // A resumed file opens with lines of the session before it, and is named after its own.
    const named = (own.length > 0 ? own : this.#messages).findLast(({ session }) =>
      path.includes(`/${session}.`),
    );
    const session = named?.session ?? own.at(-1)?.session ?? this.#session;
    const messages = this.#messages
      .sort((a, b) => a.node.position - b.node.position)
      .map((said) => ({
        ...said.message,
        otherBranch: said.node.rewound,
        inherited: said.session !== session,
      }));
    let id = session ?? derivedId(messages);
    // An audit log's session id changes midway.
    if (this.#audit) id = posix.basename(coworkTaskOf(path) ?? this.#session ?? id);
    else if (own.length === 0 && messages.length > 0) id += `:${this.#agent ?? derivedId(messages)}`;
    // A summary may describe another session, whose last line it names.
    const summary = this.#summaries.findLast(
      ({ leafUuid }) => !leafUuid || this.#nodes.has(asId(leafUuid) ?? ''),
    );
    const title =
      this.#titles.get('custom-title') || this.#titles.get('ai-title') || nonBlank(summary?.summary);
    return { id, title: title ?? null, messages };
  }
}

function sessionOf(line: JsonObject): string | undefined {
  return asId(line.sessionId) ?? asId(line.session_id);
}
