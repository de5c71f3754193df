import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';
import type { Line } from '../text/lines.js';
import { chatgptConversation, treeFormatOf } from './chatgpt.js';
import { claudeAiConversation } from './claude-ai.js';
import { isTranscriptLine, transcriptConversation } from './claude-code.js';
import { codexConversation, isCodexLine } from './codex.js';
import { type Conversation, objectsOf, SKIPPED } from './conversation.js';
import { coworkTaskOf } from './cowork.js';

export type ChatFormat = 'chatgpt' | 'deepseek' | 'claude-ai' | 'gemini' | 'claude-code' | 'cowork' | 'codex';

/** A file known to be a chat export. */
export type ChatFile = { format: ChatFormat; path: string; reading: Reading } & (
  | { entries(): AsyncIterable<Line[]>; workspace: boolean }
  | { html(): AsyncIterable<string> }
);

/** The format that one entry of a JSON file gives away, if any. */
export function chatFormatOf(entry: JsonObject, path: string): ChatFormat | undefined {
  if (Array.isArray(entry.chat_messages)) return 'claude-ai';
  if (Array.isArray(entry.conversation_turns)) return 'gemini';
  if ('_audit_timestamp' in entry) return 'cowork';
  if (isTranscriptLine(entry)) return coworkTaskOf(path) === undefined ? 'claude-code' : 'cowork';
  if (isCodexLine(entry)) return 'codex';
  return isActivity(entry) ? 'gemini' : treeFormatOf(entry);
}

/** Search and Chrome history count too: the reader leaves them out, where a table would submit them. */
function isActivity({ title, time, header, products }: JsonObject): boolean {
  if (title === undefined || time === undefined) return false;
  const names = [header, products].flat().filter((name) => typeof name === 'string');
  return (
    names.some((name) => /gemini/i.test(name)) || (typeof header === 'string' && Array.isArray(products))
  );
}

/**
 * Yields undefined for a conversation too broken to read. `attachments` gathers the names of the files that
 * Takeout puts beside a Gemini export.
 */
export async function* conversationsOf(
  file: ChatFile,
  attachments: Set<string>,
): AsyncGenerator<Conversation | undefined> {
  const { format, path, reading } = file;
  if ('html' in file) {
    const [{ geminiConversations }, { htmlActivities }] = await Promise.all([
      import('./gemini.js'),
      import('./gemini-html.js'),
    ]);
    yield* await geminiConversations(htmlActivities(file.html(), reading), reading, attachments);
    return;
  }
  const entries = objectsOf(file.entries(), reading);
  if (format === 'claude-code' || format === 'cowork')
    yield await transcriptConversation(entries, path, reading);
  else if (format === 'codex') yield await codexConversation(entries, path, reading);
  else if (format === 'gemini' && !file.workspace) {
    const { geminiConversations, jsonActivities } = await import('./gemini.js');
    yield* await geminiConversations(jsonActivities(entries), reading, attachments);
  } else {
    let read = format === 'claude-ai' ? claudeAiConversation : chatgptConversation;
    if (format === 'gemini') read = (await import('./gemini.js')).workspaceConversation;
    for await (const { entry } of entries) {
      const conversation = read(entry, reading);
      if (conversation === undefined) reading.skip(SKIPPED.malformed);
      yield conversation;
    }
  }
}
