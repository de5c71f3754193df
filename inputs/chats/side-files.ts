import { posix } from 'node:path';
import { EXPORT_MARKERS } from '../files/export-folders.js';
import type { JsonObject } from '../text/json.js';
import type { ChatFormat } from './formats.js';

/** Folders that are an export's own, so that all else in one that holds chats is a side file. */
const ROOTS = [
  /^(.*\/(\.claude|\.codex|local-agent-mode-sessions|Takeout))\//,
  /^(.*\/local_[^/]+)\/(\.claude\/|audit\.jsonl)/,
  // A copy of `.claude/projects/<project>`, whose name is the working folder's with dashes for slashes.
  /^(.*\/projects\/(-|[A-Z]--)[^/]*)\//,
];
const ACCOUNT_FILES =
  /\/(users?|user_settings|projects|memories|shared_conversations|message_feedback|model_comparisons|export_manifest|group_chats|shopping|sora)\.json$|\/(projects|memories|light_metadata)-\d+\.zip\//;
const UPLOADS =
  /^(file[-_][\da-zA-Z]{6}|user-\w+\/|dalle-generations\/|projects\/|textdocs\/|[\da-f-]{36}\/)/;
const SESSION_FILES = /\/(history\.jsonl|session_index\.jsonl|sessions-index\.json|agent-[^/]*\.meta\.json)$/;

const CONVERSATIONS = 'Name the conversations.json beside it, or the whole export.';
const ACCOUNT_KEYS: [keys: string[], what: string, remedy: string][] = [
  [
    ['data_files'],
    "Claude.ai's list of download links, and the chats are in the conversations-000.zip that it links to",
    'Download that zip and name it.',
  ],
  [['chatgpt_plus_user'], 'the account details of a ChatGPT export', CONVERSATIONS],
  [['conversation_id', 'is_anonymous'], "a ChatGPT export's list of shared links", CONVERSATIONS],
  [
    ['uuid', 'email_address', 'verified_phone_number'],
    'the account details of a Claude.ai export',
    CONVERSATIONS,
  ],
  [['uuid', 'is_starter_project'], 'the project data of a Claude.ai export', CONVERSATIONS],
  [['conversations_memory'], 'the memory of a Claude.ai export', CONVERSATIONS],
  [
    ['display', 'pastedContents'],
    "Claude Code's list of past prompts",
    'Name the projects folder beside it.',
  ],
];

/** A side file that is known by its first entry, wherever it is. */
export function accountFileOf(entry: JsonObject): { what: string; remedy: string } | undefined {
  const kind = ACCOUNT_KEYS.find(([keys]) => keys.every((key) => key in entry));
  return kind && { what: kind[1], remedy: kind[2] };
}

/** Tells a chat export's own files from those that a person put beside it. Paths are `InputFile.path`. */
export class SideFiles {
  /** The names of the files that Gemini prompts refer to. */
  readonly attachments = new Set<string>();
  readonly #formats = new Set<ChatFormat>();
  readonly #roots = new Set<string>();
  readonly #exports = new Set<string>();
  readonly #marked = new Set<string>();
  readonly #geminiFolders = new Set<string>();
  readonly #portals = new Set<string>();
  #stems: Set<string> | undefined;

  noteFile(path: string): void {
    if (EXPORT_MARKERS.test(posix.basename(path))) this.#marked.add(posix.dirname(path));
  }

  noteChat(path: string, format: ChatFormat): void {
    this.#formats.add(format);
    for (const pattern of ROOTS) {
      const root = pattern.exec(path)?.[1];
      if (root !== undefined) this.#roots.add(root);
    }
    if (format === 'gemini') this.#geminiFolders.add(posix.dirname(path));
    if (/\/conversations(-\d+)?\.json$/.test(path)) this.#exports.add(posix.dirname(path));
    const portal = /^(.*)\/User Online Activity\//.exec(path)?.[1];
    if (portal !== undefined) this.#portals.add(portal);
  }

  get sawChats(): boolean {
    return this.#formats.size > 0;
  }

  /** Call only once every file has been noted. */
  has(path: string): boolean {
    const saw = (...formats: ChatFormat[]): boolean => formats.some((format) => this.#formats.has(format));
    if (saw('chatgpt', 'claude-ai') && ACCOUNT_FILES.test(path)) return true;
    if (saw('claude-code', 'cowork', 'codex') && SESSION_FILES.test(path)) return true;
    this.#stems ??= new Set([...this.attachments].map(stemOf));
    if (this.#geminiFolders.has(posix.dirname(path)) && this.#stems.has(stemOf(path))) return true;
    for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) {
      const [folder, inside] = [path.slice(0, end), path.slice(end + 1)];
      if (this.#roots.has(folder) || (this.#portals.has(folder) && inside.includes('/'))) return true;
      if (!this.#exports.has(folder)) continue;
      if (UPLOADS.test(inside) || (this.#marked.has(folder) && /^[^/]+\.json$/.test(inside))) return true;
    }
    return false;
  }
}

/** Takeout does not always keep an attachment's extension. */
function stemOf(path: string): string {
  return posix.parse(path).name;
}
