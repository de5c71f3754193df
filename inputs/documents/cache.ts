import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { messageOf, serviceError } from '../../core/errors.js';
import { PARSER_PROGRAM } from './process.js';
import type { ParseRequest, ParseResult } from './types.js';

/** Keeps what each document was parsed into, so that an unchanged file is not parsed again. */
export class ParseCache {
  readonly #folder: string;
  #program: Promise<Buffer> | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The parser's bundle names its chunks by their hashes, so it changes whenever a parser or a library does. */
  async keyOf({ bytes, ...settings }: ParseRequest): Promise<string> {
    this.#program ??= readFile(PARSER_PROGRAM);
    const hash = createHash('sha256').update(await this.#program);
    return hash.update(JSON.stringify(settings)).update(bytes).digest('hex');
  }

  /** An entry that is missing or damaged is parsed again. */
  get(key: string): Promise<ParseResult | undefined> {
    return readFile(join(this.#folder, key))
      .then(deserialize)
      .catch(() => undefined);
  }

  async set(key: string, result: ParseResult): Promise<void> {
    const partial = join(this.#folder, `${randomUUID()}.part`);
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await writeFile(partial, serialize(result), { mode: 0o600 });
      await rename(partial, join(this.#folder, key));
    } catch (error) {
      throw serviceError(
        'input-scratch',
        `Could not keep a document's text in ${this.#folder}: ${messageOf(error)}.`,
        'Free some space there, and check that you may write to it.',
        error,
      );
    }
  }
}
