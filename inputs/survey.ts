import { posix } from 'node:path';
import { codeOf, type StintError } from '../core/errors.js';
import { counted } from '../core/text/counts.js';
import { SKIPPED } from './chats/conversation.js';
import { coworkTaskOf, hasTranscriptsOnDisk, isAuditLog } from './chats/cowork.js';
import type { ChatFile } from './chats/formats.js';
import { Conversations } from './chats/merge.js';
import { SideFiles } from './chats/side-files.js';
import type { DocumentFormat } from './documents/types.js';
import { extensionOf, type InputFile, Unreadable } from './files/file.js';
import type { Scratch } from './files/store.js';
import type { Unpacked } from './files/unpack.js';
import { detect, UNKNOWN_FORMAT } from './readers/index.js';
import { type Content, TABLE_EXTENSION } from './readers/reader.js';
import { Reading } from './reading.js';
import { BAD_ENCODING } from './text/decode.js';
import type { Draft, InputOptions } from './types.js';

type Outcome = { drafts(): AsyncIterable<Draft[]> } | { document: DocumentFormat } | { ignored: string };

/** What to do with one file. */
type Step = { file: InputFile; reading: Reading } & Outcome;

interface Detected {
  file: InputFile;
  reading: Reading;
  content: Content | { kind: 'error'; error: StintError };
}

const READ_AS_TEXT = /^(jsonl?|ndjson|[ct]sv|tab|txt|text|rst|md|markdown|mdx)$/;

export const TAKEOUT_REMEDY =
  'In Google Takeout, export My Activity with Gemini Apps selected; the product named Gemini holds no chats.';

/** An error about one file only. A file that was found in a folder, and not named, is skipped for it. */
export function isFileError(error: unknown): error is StintError {
  return error instanceof Unreadable || codeOf(error)?.startsWith('input-field-') === true;
}

/**
 * The first of two passes. It detects every file's format and reads the chat exports, because which version of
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
  /** Web pages, without their extensions. A browser saves a page's frames and pictures in a folder named after it. */
  readonly #pages = new Set<string>();

  constructor(scratch: Scratch, options: InputOptions) {
    this.#options = options;
    this.#conversations = new Conversations(scratch);
  }

  get sawChats(): boolean {
    return this.#sideFiles.sawChats;
  }

  async steps(files: AsyncIterable<Unpacked>): Promise<Step[]> {
    const all: Detected[] = [];
    for await (const unpacked of files) all.push(await this.#detect(unpacked));
    // An audit log comes last, since it is read only for a task that has no transcript.
    for (const { file, reading, content } of all) {
      if (content.kind !== 'chat' || !isAuditLog(file.path)) continue;
      const beside = file.named && (await hasTranscriptsOnDisk(posix.dirname(file.path)));
      if (!beside && !this.#tasks.has(taskOf(file.path))) await this.#read(content.chat, file, reading);
    }
    this.#conversations.resolveDuplicates();
    const absent = [...this.#titles.keys()].filter((task) => !this.#tasks.has(task)).length;
    if (absent > 0)
      this.warnings.push(
        `The input has no transcript for ${counted(absent, 'Cowork task')}; one that ran remotely leaves none.`,
      );
    return all.map((detected) => ({
      file: detected.file,
      reading: detected.reading,
      ...this.#outcome(detected),
    }));
  }

  async #detect(unpacked: Unpacked): Promise<Detected> {
    const { file } = unpacked;
    const reading = new Reading(file.source, this.#options);
    const content = await detect(unpacked, reading).catch((error: unknown) => {
      if (file.named || !(isFileError(error) || codeOf(error) === BAD_ENCODING)) throw error;
      return { kind: 'error', error: error as StintError } as const;
    });
    this.#sideFiles.noteFile(file.path);
    if (content.kind === 'document' && content.format === 'html')
      this.#pages.add(file.path.replace(/\.\w+$/, ''));
    if (content.kind === 'chat' && !isAuditLog(file.path)) await this.#read(content.chat, file, reading);
    if (content.kind === 'titles') this.#conversations.rename(content.titles);
    // Claude Code's desktop sessions are described in the same way, but are not Cowork's.
    if (content.kind === 'task' && !file.path.includes('/claude-code-sessions/')) {
      this.#titles.set(posix.basename(file.path, '.json'), content.title);
    }
    return { file, reading, content };
  }

  async #read(chat: ChatFile, { path }: InputFile, reading: Reading): Promise<void> {
    const { report } = reading;
    report.conversations = 0;
    for await (const conversation of chat.conversations(this.#sideFiles.attachments)) {
      report.conversations++;
      if (conversation === undefined) continue;
      await this.#conversations.add(conversation, reading);
      if (conversation.messages.length > 0) this.#tasks.add(taskOf(path));
    }
    this.#sideFiles.noteChat(path, chat.format);
  }

  #outcome({ file, reading, content }: Detected): Outcome {
    if (content.kind === 'task')
      return { ignored: "the description of a task, whose messages are in the task's folder" };
    if (content.kind === 'titles')
      return { ignored: "the titles of Codex's sessions, whose messages are in sessions/" };
    if (content.kind === 'chat') return this.#chatOutcome(file, reading);
    const isSideFile =
      !file.named &&
      (this.#sideFiles.has(file.path) || (content.kind === 'document' && file.inExport === true));
    if (
      !file.named &&
      this.#pages.has(/^(.*)[_-](files|Dateien|fichiers|archivos)\//.exec(file.path)?.[1] ?? '')
    )
      return { ignored: 'a part of a saved web page' };
    if (content.kind === 'error' && content.error instanceof Unreadable) {
      // The extension suggests records, so the user is warned that it was skipped.
      const suggestsRecords = TABLE_EXTENSION.test(extensionOf(file));
      if (suggestsRecords && !isSideFile && !/^(empty|a hidden file|one JSON)/.test(content.error.what)) {
        this.warnings.push(`${content.error.message} It was not read. ${content.error.remedy}`.trim());
      }
      return { ignored: content.error.what };
    }
    // Source code and the like would be left out in any encoding.
    if (
      content.kind === 'error' &&
      content.error.code === BAD_ENCODING &&
      !file.included &&
      !READ_AS_TEXT.test(extensionOf(file))
    )
      return { ignored: UNKNOWN_FORMAT };
    // Beside a chat export, a file of one JSON object is more likely to be settings than a record.
    const settings =
      content.kind === 'records' && content.singleObject && this.sawChats && !this.#options.textField;
    if (isSideFile || (settings && !file.named))
      return { ignored: 'a side file of a chat export (name it to read it)' };
    if (content.kind === 'records') return { drafts: content.drafts };
    if (content.kind === 'document') return { document: content.format };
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
