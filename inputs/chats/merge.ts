import { byCodeUnit } from '../files/sources.js';
import type { Scratch, Store } from '../files/store.js';
import { listAt } from '../lists.js';
import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';
import type { Draft } from '../types.js';
import { type Conversation, type Message, SKIPPED } from './conversation.js';

/** One file's version of a conversation. The text waits on disk; only this stays in memory. */
interface Version {
  /** Every version of the conversation, this one included; best first, after `resolveDuplicates`. */
  all: Version[];
  reading: Reading;
  store: Store;
  updated: string;
  size: number;
  /** The keys of its messages that other conversations may hold too. */
  own: string[];
  inherited: string[];
}

interface Stored extends Conversation {
  /** The ids of all its messages, wanted or not. */
  known: string[];
}

const TITLE_LENGTH = 80;

/** Holds every conversation until all are known, then gives each once, and each message in only one. */
export class Conversations {
  readonly #scratch: Scratch;
  readonly #byId = new Map<string, Version[]>();
  readonly #byFile = new Map<Reading, Version[]>();
  readonly #owners = new Map<string, Version[]>();
  readonly #titles = new Map<string, string>();

  constructor(scratch: Scratch) {
    this.#scratch = scratch;
  }

  async add(conversation: Conversation, reading: Reading): Promise<void> {
    const messages = conversation.messages.filter((message) => isWanted(message, reading));
    if (messages.length === 0) {
      reading.skip('conversations with no messages');
      return;
    }
    const stored: Stored = { ...conversation, messages, known: conversation.messages.map(({ id }) => id) };
    const keys = (inherited: boolean): string[] =>
      messages.flatMap((message) =>
        message.key && Boolean(message.inherited) === inherited ? [message.key] : [],
      );
    // A Cowork transcript copied out of its folder reads as Claude Code's.
    const all = listAt(
      this.#byId,
      `${reading.report.format.replace('cowork', 'claude-code')} ${conversation.id}`,
    );
    const version: Version = {
      all,
      reading,
      store: await this.#scratch.add([Buffer.from(JSON.stringify(stored))]),
      updated: conversation.messages.reduce(
        (latest, { time }) => (time !== null && time > latest ? time : latest),
        conversation.updated ?? '',
      ),
      size: stored.known.length,
      own: keys(false),
      inherited: keys(true),
    };
    all.push(version);
    listAt(this.#byFile, reading).push(version);
  }

  /** Takes titles that are kept apart from their conversations, by conversation id. */
  rename(titles: Map<string, string>): void {
    for (const [id, title] of titles) this.#titles.set(id, title);
  }

  /** Call once, after the last `add`. */
  resolveDuplicates(): void {
    const conversations = [...this.#byId.values()];
    for (const all of conversations) all.sort((a, b) => byCodeUnit(b.updated, a.updated) || b.size - a.size);
    // A shared message belongs to a conversation that did not inherit it, and among those to the one that ended first.
    conversations.sort((a, b) => byCodeUnit(a[0]?.updated ?? '', b[0]?.updated ?? ''));
    for (const claim of ['own', 'inherited'] as const) {
      for (const all of conversations) {
        for (const key of all.flatMap((version) => version[claim])) {
          if (!this.#owners.has(key)) this.#owners.set(key, all);
        }
      }
    }
  }

  /** The conversations whose best version is in this file. `title` replaces their own. */
  async *drafts(reading: Reading, title: string | undefined): AsyncGenerator<Draft[]> {
    for (const version of this.#byFile.get(reading) ?? []) {
      if (version.all[0] !== version) continue;
      const conversation = await merged(version);
      const messages = conversation.messages.filter(
        ({ key }) => !key || this.#owners.get(key) === version.all,
      );
      reading.skip(SKIPPED.duplicate, conversation.messages.length - messages.length);
      const chat = {
        format: reading.report.format,
        title: title ?? this.#titles.get(conversation.id) ?? conversation.title ?? titleFromPrompt(messages),
      };
      yield messages.map((message) => ({
        id: message.id,
        conversation: conversation.id,
        role: message.role,
        time: message.time,
        text: message.text,
        fields: fieldsOf(message, chat.title),
        chat,
      }));
    }
  }
}

function isWanted(message: Message, reading: Reading): boolean {
  const { tools, subagents, branches } = reading.options;
  let reason: string | undefined;
  if (message.subagent && !subagents) reason = 'subagent messages (--subagents adds them)';
  if (message.otherBranch && !branches) reason = 'messages on other branches (--branches adds them)';
  if (message.role === 'tool' && !tools) reason = SKIPPED.tools;
  if (!/\S/.test(message.text)) reason = SKIPPED.blank;
  if (reason) reading.skip(reason);
  return reason === undefined;
}

/**
 * The best version, plus any messages that only an older one holds: Gemini drops old activity, and a session can
 * span files. Exports of a whole tree are not merged if they overlap, since the newer one is complete.
 */
async function merged(best: Version): Promise<Conversation> {
  const conversation = await load(best);
  const known = new Set(conversation.known);
  for (const version of best.all.slice(1)) {
    const older = await load(version);
    const superseded = !conversation.messages[0]?.key && older.known.some((id) => known.has(id));
    const missing = superseded ? [] : older.messages.filter(({ id }) => !known.has(id));
    for (const id of older.known) known.add(id);
    conversation.title ??= older.title;
    if (missing.length === 0) {
      version.reading.skip('duplicate conversations');
      continue;
    }
    version.reading.skip(SKIPPED.duplicate, older.messages.length - missing.length);
    version.reading.skip('messages joined to their conversation in another file', missing.length);
    conversation.messages = [...missing, ...conversation.messages];
    if (conversation.messages.every(({ time }) => time !== null)) {
      conversation.messages.sort((a, b) => byCodeUnit(a.time ?? '', b.time ?? ''));
    }
  }
  return conversation;
}

async function load({ store }: Version): Promise<Stored> {
  return JSON.parse((await store.read(0, store.size)).toString());
}

/** The first prompt, shortened, as the title of a conversation that has none. */
function titleFromPrompt(messages: Message[]): string | null {
  const prompt = messages.find((message) => message.role === 'user')?.text;
  if (prompt === undefined) return null;
  const letters = [...prompt.trim().slice(0, 1000).replace(/\s+/g, ' ')];
  return letters.length > TITLE_LENGTH ? `${letters.slice(0, TITLE_LENGTH - 1).join('')}…` : letters.join('');
}

function fieldsOf({ attachments, subagent, otherBranch }: Message, title: string | null): JsonObject {
  return {
    title,
    ...(attachments?.length ? { attachments } : {}),
    ...(subagent ? { subagent } : {}),
    ...(otherBranch ? { otherBranch } : {}),
  };
}
