import { availableParallelism } from 'node:os';
import { StintError } from '../../core/errors.js';
import { counted } from '../../core/text/counts.js';
import { type InputFile, Unreadable } from '../files/file.js';
import { LIMITS, megabytes } from '../limits.js';
import { type Draft, type InputOptions, UNLABELLED } from '../types.js';
import { ParseCache } from './cache.js';
import { ParserProcess } from './process.js';
import type { DocumentFormat, ParseRequest, ParseResult } from './types.js';

const PROCESSES = Math.min(availableParallelism(), 4);
/** Results wait in memory until their turn, so parsing runs only this far ahead. */
const AHEAD = 3 * PROCESSES;
const MOST_WARNINGS = 10;

interface Entry {
  file: InputFile;
  format: DocumentFormat;
}

/** Parses an input's documents in parallel, and hands them over in order. */
export class DocumentQueue {
  readonly #options: InputOptions;
  readonly #cache: ParseCache | undefined;
  readonly #entries: Entry[] = [];
  readonly #results = new Map<number, Promise<Draft[] | StintError>>();
  readonly #processes = Array.from({ length: PROCESSES }, () => new ParserProcess());
  readonly #idle = [...this.#processes];
  readonly #waiting: ((process: ParserProcess) => void)[] = [];
  readonly #errors: string[] = [];
  #started = 0;
  #closed = false;

  constructor(options: InputOptions) {
    this.#options = options;
    this.#cache = options.cache === undefined ? undefined : new ParseCache(options.cache);
  }

  /**
   * Returns a function that gives the document's records. Call those once each, in order, after the last `add`.
   * A document that cannot be read is one record with an `error`, unless it is `alone` in the input.
   */
  add(file: InputFile, format: DocumentFormat, alone: boolean): () => AsyncIterable<Draft[]> {
    const position = this.#entries.push({ file, format }) - 1;
    return () => this.#drafts(position, alone);
  }

  warnings(): string[] {
    const more = this.#errors.length - MOST_WARNINGS;
    return [
      ...this.#errors.slice(0, MOST_WARNINGS),
      ...(more > 0 ? [`${counted(more, 'more document')} could not be read.`] : []),
    ];
  }

  close(): void {
    this.#closed = true;
    for (const process of this.#processes) process.close();
  }

  async *#drafts(position: number, alone: boolean): AsyncGenerator<Draft[]> {
    for (const entry of this.#entries.slice(this.#started, position + AHEAD)) {
      const result = this.#read(entry);
      // A failure is thrown when its document's turn comes, which may be never.
      result.catch(() => {});
      this.#results.set(this.#started++, result);
    }
    const result = (await this.#results.get(position)) ?? [];
    this.#results.delete(position);
    this.#options.onProgress?.({ done: position + 1, total: this.#entries.length });
    if (Array.isArray(result)) return yield result;
    if (alone) throw result;
    const error = `${result.message} ${result.remedy}`;
    this.#errors.push(error);
    yield [{ ...UNLABELLED, text: '', fields: {}, error }];
  }

  async #read({ file, format }: Entry): Promise<Draft[] | StintError> {
    const process =
      this.#idle.pop() ?? (await new Promise<ParserProcess>((take) => this.#waiting.push(take)));
    try {
      const { perPage, encoding } = this.#options;
      const bytes = await wholeOf(file);
      const result = await this.#parse({ parser: format, bytes, perPage, encoding }, process);
      if ('refusal' in result) return new Unreadable(file.source, result.refusal.what, result.refusal.remedy);
      return result.parts.map(
        ({ attachment, ...part }, index): Draft => ({
          ...UNLABELLED,
          ...part,
          fields: perPage ? { page: index + 1 } : {},
          ...(attachment && { attachment: { ...attachment, bytes: attachment.bytes ?? bytes } }),
        }),
      );
    } catch (error) {
      if (error instanceof StintError && error.kind === 'usage') return error;
      throw error;
    } finally {
      const next = this.#closed ? undefined : this.#waiting.shift();
      if (next) next(process);
      else this.#idle.push(process);
    }
  }

  async #parse(request: ParseRequest, process: ParserProcess): Promise<ParseResult> {
    const key = await this.#cache?.keyOf(request);
    const cached = key === undefined ? undefined : await this.#cache?.get(key);
    if (cached) return cached;
    if (this.#closed) return { parts: [] };
    const result = await process.parse(request);
    if (key !== undefined && !result.stopped) await this.#cache?.set(key, result);
    return result;
  }
}

async function wholeOf(file: InputFile): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of file.bytes()) {
    size += chunk.length;
    if (size > LIMITS.documentSize) {
      const what = `larger than the limit of ${megabytes(LIMITS.documentSize)} for a document`;
      throw new Unreadable(file.source, what, 'Split it, or save it with smaller pictures.');
    }
    chunks.push(chunk);
  }
  if (size === 0) throw new Unreadable(file.source, 'empty', 'Download or copy it again.');
  return Buffer.concat(chunks);
}
