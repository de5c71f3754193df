import { messageOf, StintError, usageError } from '../../core/errors.js';
import { LIMITS, megabytes } from '../limits.js';
import type { OpenStore } from './store.js';

/** A file on disk, in an archive or from a pipe. It can be read any number of times. */
export interface InputFile {
  source: string;
  /** Where it really is, with `/` between parts and an archive as a folder. Used to recognise an export's folders. */
  path: string;
  /** Named on the command line, so that being unreadable is an error. */
  named: boolean;
  /** Matched by --include or a glob, so that it is read even if it is source code or an image. */
  included: boolean;
  /** In a chat export's own folder, where a document or an image is an upload. */
  inExport?: boolean;
  unpackLimit: UnpackLimit;
  bytes(): AsyncIterable<Buffer>;
  open(): Promise<OpenStore>;
}

/** Guards against zip bombs: how much one file on disk may unpack to, nested archives included. */
export class UnpackLimit {
  /** Of the file on disk. */
  readonly size: number;
  readonly #source: string;
  readonly #limit: number;
  #spent = 0;

  constructor(source: string, size: number) {
    this.#source = source;
    this.size = size;
    this.#limit = LIMITS.expansionFloor + LIMITS.expansion * size;
  }

  spend(bytes: number): void {
    this.#spent += bytes;
    if (this.#spent <= this.#limit) return;
    throw usageError(
      'input-limit',
      `${this.#source} unpacks to more than its limit of ${megabytes(this.#limit)} ` +
        `(${megabytes(LIMITS.expansionFloor)} plus ${LIMITS.expansion} times its size).`,
      'If you trust it, unpack it yourself and name what it holds.',
    );
  }
}

/** Why a file holds nothing to read. `what` completes "<source> is …". */
export class Unreadable extends StintError {
  readonly what: string;

  constructor(source: string, what: string, remedy: string) {
    super('usage', 'input-unsupported', `${source} is ${what}.`, remedy);
    this.what = what;
  }
}

export function damaged(source: string, format: string, error: unknown): StintError {
  if (error instanceof StintError) return error;
  return usageError(
    'input-damaged',
    `${source} is a truncated or damaged ${format} file: ${messageOf(error).replace(/\.$/, '')}.`,
    'Download or copy it again.',
    error,
  );
}

/** In lower case, looking through `.gz` and `.zst`; '' if there is none. */
export function extensionOf(file: InputFile): string {
  const name = file.path.toLowerCase().replace(/\.(gz|gzip|zst|zstd)$/, '');
  return /[^/]\.([a-z\d]+)$/.exec(name)?.[1] ?? '';
}

export async function firstBytes(file: Pick<InputFile, 'bytes'>, length: number): Promise<Buffer> {
  let head: Buffer = Buffer.alloc(0);
  for await (const chunk of file.bytes()) {
    head = head.length === 0 ? chunk : Buffer.concat([head, chunk]);
    if (head.length >= length) break;
  }
  return head.subarray(0, length);
}
