import { byCodeUnit } from '../files/sources.js';
import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';
import {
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
} from './conversation.js';
import { reportUnknown } from './unknown.js';

/** One record of Google's My Activity, from its JSON or its HTML. */
export interface Activity {
  product: string;
  title: string;
  time: string | null;
  /** As HTML. */
  replies: string[];
  /** The lines under the title, which for a canvas are its text. */
  subtitles: string[];
  links: string[];
  attachments: string[];
}

const PREFIX =
  /^(Prompted|Branched|Live\sPrompt|Added\schat\sfrom\slink:|Said|Asked|Eingegebener\sPrompt:|送信したメッセージ:|Wysłano\szapytanie:|Has\sdicho:|Υποβλήθηκε\sτο\sερώτημα|Requête\s:)(\s|$)/;
const NOT_A_PROMPT = /^(Used|Gave\sfeedback|Cleared\sprevious\sfeedback|Selected\spreferred\sdraft)\b/;
/** The product's name is not translated. */
const CANVAS = /^[^\n]{0,40}\bGemini\sCanvas\b/;
/** Citations, and the addresses that stand where the app draws a picture or a card. */
const MARKUP = /\[cite_(start|end)\]| ?\[cite: ?[\d, -]+\]|https?:\/\/googleusercontent\.com\/\w+\/\d+/g;

/** Matches Search and Chrome history too, so that this reader skips them. As a table they would go to the model. */
export function isActivity({ title, time, header, products }: JsonObject): boolean {
  if (title === undefined || time === undefined) return false;
  const names = [header, products].flat().filter((name) => typeof name === 'string');
  return (
    names.some((name) => /gemini/i.test(name)) || (typeof header === 'string' && Array.isArray(products))
  );
}

export function readActivities({ entries, reading, attachments }: JsonChat): AsyncGenerator<Conversation> {
  return geminiConversations(jsonActivities(entries), reading, attachments);
}

async function* jsonActivities(entries: JsonChat['entries']): AsyncGenerator<Activity> {
  for await (const { entry } of entries) {
    const strings = (...values: unknown[]): string[] =>
      values.flat().filter((value) => typeof value === 'string');
    yield {
      product: strings(entry.header, entry.products).join(' '),
      title: nonBlank(entry.title) ?? '',
      time: asTime(entry.time),
      replies: asObjects(entry.safeHtmlItem).map((item) => nonBlank(item.html) ?? ''),
      subtitles: strings(asObjects(entry.subtitles).map(({ name }) => name)),
      links: strings(
        asObjects(entry.details).map((detail) => detail.url),
        entry.titleUrl,
      ),
      attachments: [...new Set(strings(entry.attachedFiles, entry.imageFile))],
    };
  }
}

/** Groups the exchanges by their chat link. One that has no link is a conversation by itself. */
export async function* geminiConversations(
  activities: AsyncIterable<Activity>,
  reading: Reading,
  attachments: Set<string>,
): AsyncGenerator<Conversation> {
  const { htmlText } = await import('./html-text.js');
  const exchanges: { chat: string | undefined; prompt?: string; reply: string; activity: Activity }[] = [];
  for await (const activity of activities) {
    if (!/gemini|\bbard\b/i.test(activity.product)) {
      reading.skip(SKIPPED.otherProducts);
      continue;
    }
    for (const name of activity.attachments) attachments.add(name);
    const chats = [...new Set(activity.links.flatMap((link) => chatOf(link) ?? []))];
    const replies = activity.replies.map((html) => htmlText(html).replace(MARKUP, '').trim());
    const prefix = PREFIX.exec(activity.title)?.[0];
    if (prefix === undefined && CANVAS.test(activity.title)) {
      // In HTML the canvas follows its title, in the same cell.
      const [, ...lines] = activity.title.split('\n');
      const reply = joined([lines.join('\n').trim(), ...activity.subtitles, ...replies]);
      if (reply) exchanges.push({ chat: chats[0], reply, activity: { ...activity, replies: [] } });
      else reading.skip(SKIPPED.blank);
      continue;
    }
    // A title in a language not listed stays whole: cutting it at a colon would damage some prompts.
    if (
      prefix === undefined &&
      (NOT_A_PROMPT.test(activity.title) || (!joined(replies) && chats.length === 0))
    ) {
      const [verb = ''] = activity.title.split(/\s/, 1);
      if (
        NOT_A_PROMPT.test(activity.title) ||
        !reportUnknown(reading, verb, [activity.title, activity.subtitles])
      )
        reading.skip('feedback and other activity');
      continue;
    }
    const common = {
      prompt: activity.title.slice(prefix?.length ?? 0),
      activity: { ...activity, replies: [] },
    };
    if (chats.length > 1 && chats.length === replies.length) {
      exchanges.push(...chats.map((chat, n) => ({ ...common, chat, reply: replies[n] ?? '' })).reverse());
    } else exchanges.push({ ...common, chat: chats[0], reply: joined(replies) });
  }

  // The file is newest first, which also orders exchanges of the same instant.
  exchanges.reverse().sort((a, b) => byCodeUnit(a.activity.time ?? '', b.activity.time ?? ''));
  const conversations = new Map<string, Conversation>();
  const repeats = new Map<string, number>();
  for (const { chat, prompt, reply, activity } of exchanges) {
    // The HTML keeps neither fractions of a second nor runs of spaces, and must give the JSON's ids.
    const content = digest(activity.time?.slice(0, 19), (prompt ?? reply).replace(/\s+/g, ''));
    const repeat = repeats.get(content) ?? 0;
    repeats.set(content, repeat + 1);
    const exchange = repeat === 0 ? content : `${content}-${repeat}`;
    const id = chat ?? exchange;
    const conversation = conversations.get(id) ?? { id, title: null, messages: [] };
    conversations.set(id, conversation);
    const addMessage = (said: Pick<Message, 'role' | 'text' | 'attachments'>): void => {
      const key = `${exchange}:${said.role}`;
      conversation.messages.push({
        id: key,
        key,
        time: activity.time,
        inherited: chat === undefined,
        ...said,
      });
    };
    if (nonBlank(prompt)) addMessage({ role: 'user', text: prompt ?? '', attachments: activity.attachments });
    else if (prompt !== undefined)
      reading.skip(activity.attachments.length > 0 ? SKIPPED.attachmentOnly : SKIPPED.blank);
    if (reply) addMessage({ role: 'assistant', text: reply });
  }
  yield* conversations.values();
}

function chatOf(link: string): string | undefined {
  return /gemini\.google\.com\/(?:u\/\d+\/)?(?:app|gem\/[\w-]+)\/(?:c\/)?([\w-]+)/.exec(link)?.[1];
}

/** What a Workspace account exports in place of My Activity. */
export function workspaceConversation(entry: JsonObject, reading: Reading): Conversation | undefined {
  if (!Array.isArray(entry.conversation_turns)) return undefined;
  const messages: Message[] = [];
  for (const turn of asObjects(entry.conversation_turns)) {
    const [user, system] = [asObject(turn.user_turn), asObject(turn.system_turn)];
    const before = messages.length;
    const addMessage = (
      role: Message['role'],
      text: string | undefined,
      { turn_last_modified }: JsonObject,
    ): void => {
      if (text) messages.push({ id: String(messages.length), role, text, time: asTime(turn_last_modified) });
    };
    addMessage('user', nonBlank(user.prompt), user);
    addMessage('assistant', joined(asObjects(system.text).map((part) => nonBlank(part.data))), system);
    if (messages.length === before) reading.skip(SKIPPED.blank);
  }
  const id = derivedId(messages, asTime(entry.creation_time));
  return {
    id,
    title: nonBlank(entry.title) ?? null,
    updated: asTime(entry.last_modification_time),
    messages: messages.map((message) => ({ ...message, id: `${id}:${message.id}` })),
  };
}
