import { codeOf, type StintError } from '../schema/errors.js';
import { coworkTaskOf, hasTranscriptsOnDisk, isAuditLog } from './chats/cowork.js';
import { type ChatFile, conversationsOf } from './chats/formats.js';
import { Conversations } from './chats/merge.js';
import { SideFiles } from './chats/side-files.js';
import { type Content, detect } from './detect.js';
import { type InputFile, Unreadable } from './files/file.js';
import type { Scratch } from './files/store.js';
import type { Unpacked } from './files/unpack.js';
import { counted, Reading } from './reading.js';
import type { Draft, InputOptions } from './types.js';

/** What to do with one file. */
export type Step = { file: InputFile; reading: Reading } & (
  | { drafts(): AsyncIterable<Draft[]> | Draft[][] }
  | { ignored: string }
);

/** A fault that only this file has, so that a file merely found in a folder may be passed over for it. */
export function isFileFault(error: unknown): error is StintError {
  return error instanceof Unreadable || codeOf(error)?.startsWith('input_field_') === true;
}

/**
 * The first of two passes. It tells every file's format and reads the chat exports, because which version of
 * a conversation is best, and which files merely came with an export, depend on all of them.
 */
export async function survey(
  files: AsyncIterable<Unpacked>,
  scratch: Scratch,
  options: InputOptions,
): Promise<{ steps: Step[]; sawChats: boolean; warnings: string[] }> {
  const conversations = new Conversations(scratch);
  const sideFiles = new SideFiles();
  const surveyed: {
    file: InputFile;
    reading: Reading;
    content: Content | { kind: 'fault'; error: StintError };
  }[] = [];
  for await (const unpacked of files) {
    const { file } = unpacked;
    const reading = new Reading(file.source, options);
    const content = await detect(unpacked, reading).catch((error: unknown) => {
      if (file.named || !isFileFault(error)) throw error;
      return { kind: 'fault', error } as const;
    });
    sideFiles.noteFile(file.path);
    surveyed.push({ file, reading, content });
  }

  const chats = surveyed.flatMap(({ file, content }) =>
    content.kind === 'chat' ? [{ file, chat: content.chat }] : [],
  );
  const tasks = new Set<string | undefined>();
  const repeats = new Set<ChatFile>();
  const read = async (chat: ChatFile): Promise<void> => {
    const { report } = chat.reading;
    report.conversations = 0;
    for await (const conversation of conversationsOf(chat, sideFiles.attachments)) {
      report.conversations++;
      if (conversation === undefined) continue;
      await conversations.add(conversation, chat.reading);
      if (conversation.messages.length > 0) tasks.add(coworkTaskOf(chat.path));
    }
    sideFiles.noteChat(chat.path, chat.format);
  };
  for (const { chat } of chats) if (!isAuditLog(chat.path)) await read(chat);
  for (const { file, chat } of chats.filter(({ chat }) => isAuditLog(chat.path))) {
    const task = coworkTaskOf(chat.path) ?? '';
    if (tasks.has(task) || (file.named && (await hasTranscriptsOnDisk(task)))) repeats.add(chat);
    else await read(chat);
  }
  conversations.settle();

  const titles = new Map<string | undefined, string | undefined>();
  let absent = 0;
  for (const { file, content } of surveyed) {
    if (content.kind !== 'task') continue;
    const task = file.path.replace(/\.json$/, '');
    titles.set(task, content.title);
    if (!file.named && !tasks.has(task) && !task.includes('/claude-code-sessions/')) absent++;
  }

  const steps = surveyed.map(({ file, reading, content }): Step => {
    const ignore = (ignored: string): Step => ({ file, reading, ignored });
    if (content.kind === 'task')
      return ignore("the description of a task; its messages are in the task's folder");
    if (content.kind === 'chat') {
      if (repeats.has(content.chat))
        return ignore("a second copy of the transcripts in its Cowork task's folder");
      const elsewhere = reading.report.skipped.every(({ reason }) =>
        reason.includes('other Google products'),
      );
      if (content.chat.format === 'gemini' && reading.report.conversations === 0 && elsewhere) {
        return ignore('Google activity that holds no Gemini chats');
      }
      return {
        file,
        reading,
        drafts: () => conversations.drafts(reading, titles.get(coworkTaskOf(file.path))),
      };
    }
    if (content.kind === 'fault' && content.error instanceof Unreadable) return ignore(content.error.what);
    const settings = content.kind === 'records' && content.lone && sideFiles.sawChats && !options.textField;
    if (!file.named && (settings || sideFiles.has(file.path))) return ignore('a side file of a chat export');
    if (content.kind === 'records') return { file, reading, drafts: content.drafts };
    return {
      file,
      reading,
      drafts() {
        throw content.error;
      },
    };
  });
  const warnings = [
    `Cowork left no transcript here for ${counted(absent, 'task')}; it may have run remotely.`,
  ];
  return { steps, sawChats: sideFiles.sawChats, warnings: absent > 0 ? warnings : [] };
}
