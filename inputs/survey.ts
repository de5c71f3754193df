import { posix } from 'node:path';
import { codeOf, type StintError } from '../core/errors.js';
import { counted } from '../core/text/counts.js';
import { SKIPPED } from './chats/conversation.js';
import { coworkTaskOf, hasTranscriptsOnDisk, isAuditLog } from './chats/cowork.js';
import { type ChatFile, conversationsOf } from './chats/formats.js';
import { Conversations } from './chats/merge.js';
import { SideFiles } from './chats/side-files.js';
import { type Content, detect } from './detect.js';
import { extensionOf, type InputFile, Unreadable } from './files/file.js';
import type { Scratch } from './files/store.js';
import type { Unpacked } from './files/unpack.js';
import { Reading } from './reading.js';
import { BAD_ENCODING } from './text/decode.js';
import type { Draft, InputOptions } from './types.js';

type Outcome = { drafts(): AsyncIterable<Draft[]> } | { ignored: string };

/** What to do with one file. */
type Step = { file: InputFile; reading: Reading } & Outcome;

interface Seen {
  file: InputFile;
  reading: Reading;
  content: Content | { kind: 'fault'; error: StintError };
}

const READ_AS_TEXT = /^(jsonl?|ndjson|[ct]sv|tab|txt|text|rst|md|markdown|mdx)$/;

export const TAKEOUT_REMEDY =
  'In Google Takeout, export My Activity with Gemini Apps selected; the product named Gemini holds no chats.';

/** A fault that only this file has, so that a file merely found in a folder may be passed over for it. */
export function isFileFault(error: unknown): error is StintError {
  return error instanceof Unreadable || codeOf(error)?.startsWith('input-field-') === true;
}

/**
 * The first of two passes. It tells every file's format and reads the chat exports, because which version of
 * a conversation is best, and which files merely came with an export, depend on all of them.
 */
export class Survey {
  readonly warnings: string[] = [];
  readonly #options: InputOptions;
  readonly #conversations: Conversations;
  readonly #sideFiles = new SideFiles();
  /** Cowork tasks, by the name of their folder: those with messages, and their titles. */
  readonly #tasks = new Set<string>();
  readonly #titles = new Map<string, string | undefined>();

  constructor(scratch: Scratch, options: InputOptions) {
    this.#options = options;
    this.#conversations = new Conversations(scratch);
  }

  get sawChats(): boolean {
    return this.#sideFiles.sawChats;
  }

  async steps(files: AsyncIterable<Unpacked>): Promise<Step[]> {
    const all: Seen[] = [];
    for await (const unpacked of files) all.push(await this.#see(unpacked));
    // An audit log comes last, since it is read only for a task that has no transcript.
    for (const { file, content } of all) {
      if (content.kind !== 'chat' || !isAuditLog(file.path)) continue;
      const beside = file.named && (await hasTranscriptsOnDisk(posix.dirname(file.path)));
      if (!beside && !this.#tasks.has(taskOf(file.path))) await this.#read(content.chat);
    }
    this.#conversations.settle();
    const absent = [...this.#titles.keys()].filter((task) => !this.#tasks.has(task)).length;
    if (absent > 0)
      this.warnings.push(
        `The input has no transcript for ${counted(absent, 'Cowork task')}; one that ran remotely leaves none.`,
      );
    return all.map((seen) => ({ file: seen.file, reading: seen.reading, ...this.#outcome(seen) }));
  }

  async #see(unpacked: Unpacked): Promise<Seen> {
    const { file } = unpacked;
    const reading = new Reading(file.source, this.#options);
    const content = await detect(unpacked, reading).catch((error: unknown) => {
      if (file.named || !(isFileFault(error) || codeOf(error) === BAD_ENCODING)) throw error;
      return { kind: 'fault', error: error as StintError } as const;
    });
    this.#sideFiles.noteFile(file.path);
    if (content.kind === 'chat' && !isAuditLog(file.path)) await this.#read(content.chat);
    // Claude Code's desktop sessions are described in the same way, but are not Cowork's.
    if (content.kind === 'task' && !file.path.includes('/claude-code-sessions/')) {
      this.#titles.set(posix.basename(file.path, '.json'), content.title);
    }
    return { file, reading, content };
  }

  async #read(chat: ChatFile): Promise<void> {
    const { report } = chat.reading;
    report.conversations = 0;
    for await (const conversation of conversationsOf(chat, this.#sideFiles.attachments)) {
      report.conversations++;
      if (conversation === undefined) continue;
      await this.#conversations.add(conversation, chat.reading);
      if (conversation.messages.length > 0) this.#tasks.add(taskOf(chat.path));
    }
    this.#sideFiles.noteChat(chat.path, chat.format);
  }

  #outcome({ file, reading, content }: Seen): Outcome {
    if (content.kind === 'task')
      return { ignored: "the description of a task, whose messages are in the task's folder" };
    if (content.kind === 'chat') return this.#chatOutcome(file, reading);
    const aside = !file.named && this.#sideFiles.has(file.path);
    if (content.kind === 'fault' && content.error instanceof Unreadable) {
      // Its name promises records, so leaving it out deserves more than a line in the list.
      const promising = /^(jsonl?|ndjson|[ct]sv|xls[xb]?|parquet)$/.test(extensionOf(file));
      if (promising && !aside && !/^(empty|a hidden file|one JSON)/.test(content.error.what)) {
        this.warnings.push(`${content.error.message} It was not read. ${content.error.remedy}`.trim());
      }
      return { ignored: content.error.what };
    }
    // Source code and the like would be left out in any encoding.
    if (
      content.kind === 'fault' &&
      content.error.code === BAD_ENCODING &&
      !READ_AS_TEXT.test(extensionOf(file))
    )
      return { ignored: 'not a table, a chat export, or a .txt or .md file' };
    const settings = content.kind === 'records' && content.lone && this.sawChats && !this.#options.textField;
    if (aside || (settings && !file.named))
      return { ignored: 'a side file of a chat export (name it to read it)' };
    if (content.kind === 'records') return { drafts: content.drafts };
    return {
      drafts() {
        throw content.error;
      },
    };
  }

  #chatOutcome(file: InputFile, reading: Reading): Outcome {
    const { format, conversations, skipped } = reading.report;
    if (conversations === null)
      return { ignored: "a second copy of the transcripts in its Cowork task's folder" };
    if (
      format === 'gemini' &&
      conversations === 0 &&
      skipped.every(({ reason }) => reason === SKIPPED.otherProducts)
    ) {
      const what = 'Google activity that holds no Gemini chats';
      if (file.named) throw new Unreadable(file.source, what, TAKEOUT_REMEDY);
      return { ignored: what };
    }
    return { drafts: () => this.#conversations.drafts(reading, this.#titles.get(taskOf(file.path))) };
  }
}

/** '' outside Cowork. By name alone, so that two months' copies of a task are one task. */
function taskOf(path: string): string {
  return posix.basename(coworkTaskOf(path) ?? '');
}
