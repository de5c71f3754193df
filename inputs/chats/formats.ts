import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';
import { chatgptConversation, isChatgptEntry, isDeepseekEntry } from './chatgpt.js';
import { claudeAiConversation } from './claude-ai.js';
import { isTranscriptLine, readTranscript } from './claude-code.js';
import { isCodexLine, readCodex } from './codex.js';
import { type Conversation, type JsonChat, SKIPPED } from './conversation.js';
import { coworkTaskOf } from './cowork.js';
import { isActivity, readActivities, workspaceConversation } from './gemini.js';

export type ChatFormat = 'chatgpt' | 'deepseek' | 'claude-ai' | 'gemini' | 'claude-code' | 'cowork' | 'codex';

/** Undefined stands for a conversation that is too broken to read. */
type Conversations = AsyncIterable<Conversation | undefined>;

/** A file known to be a chat export. */
export interface ChatFile {
  format: ChatFormat;
  /** Adds to `attachments` the names of the files that Takeout puts beside a Gemini export. */
  conversations(attachments: Set<string>): Conversations;
}

export interface ChatReader {
  format: ChatFormat;
  matches(entry: JsonObject, path: string): boolean;
  read(chat: JsonChat): Conversations;
}

/** The JSON chat exports. A file goes to the first reader that matches one of its first entries. */
export const CHAT_READERS: ChatReader[] = [
  {
    format: 'claude-ai',
    matches: (entry) => Array.isArray(entry.chat_messages),
    read: perEntry(claudeAiConversation),
  },
  {
    format: 'gemini',
    matches: (entry) => Array.isArray(entry.conversation_turns),
    read: perEntry(workspaceConversation),
  },
  { format: 'cowork', matches: isCoworkLine, read: readTranscript },
  { format: 'claude-code', matches: isTranscriptLine, read: readTranscript },
  { format: 'codex', matches: isCodexLine, read: readCodex },
  { format: 'gemini', matches: isActivity, read: readActivities },
  { format: 'deepseek', matches: isDeepseekEntry, read: perEntry(chatgptConversation) },
  { format: 'chatgpt', matches: isChatgptEntry, read: perEntry(chatgptConversation) },
];

function isCoworkLine(entry: JsonObject, path: string): boolean {
  return '_audit_timestamp' in entry || (isTranscriptLine(entry) && coworkTaskOf(path) !== undefined);
}

/** For exports in which each entry is a whole conversation. */
function perEntry(
  read: (entry: JsonObject, reading: Reading) => Conversation | undefined,
): ChatReader['read'] {
  return async function* ({ entries, reading }) {
    for await (const { entry } of entries) {
      const conversation = read(entry, reading);
      if (conversation === undefined) reading.skip(SKIPPED.malformed);
      yield conversation;
    }
  };
}
