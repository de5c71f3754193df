import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, serviceError } from '../../core/errors.js';

export const CHUNK = 256 * 1024;

/** Bytes that can be read at any position. */
export interface Store {
  size: number;
  /** Gives fewer bytes than asked for only at the end. */
  read(position: number, length: number): Promise<Buffer>;
}

export interface OpenStore extends Store {
  close(): Promise<void>;
}

export async function storeOf(handle: FileHandle): Promise<OpenStore> {
  return { ...rangeOf(handle, 0, (await handle.stat()).size), close: () => handle.close() };
}

export async function* chunksOf(store: Store, start = 0, end = store.size): AsyncGenerator<Buffer> {
  for (let at = start; at < end; at += CHUNK) yield await store.read(at, Math.min(CHUNK, end - at));
}

function rangeOf(handle: FileHandle, start: number, size: number): Store {
  async function read(position: number, length: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - position)));
    let filled = 0;
    while (filled < buffer.length) {
      const { bytesRead } = await handle.read(
        buffer,
        filled,
        buffer.length - filled,
        start + position + filled,
      );
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return buffer.subarray(0, filled);
  }
  return { size, read };
}

/**
 * Holds on disk what must be read twice or out of order: pipes, nested archives, conversations.
 * The file is unlinked as soon as it is open, so no crash leaves anyone's text behind.
 */
export class Scratch {
  #handle: FileHandle | undefined;
  #end = 0;

  /** Calls must not overlap: each owns the end of the file until it returns. */
  async add(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<Store> {
    this.#handle ??= await create().catch(throwScratchError);
    const start = this.#end;
    for await (const chunk of chunks) {
      await this.#handle.appendFile(chunk).catch(throwScratchError);
      this.#end += chunk.length;
    }
    return rangeOf(this.#handle, start, this.#end - start);
  }

  async close(): Promise<void> {
    await this.#handle?.close();
  }
}

async function create(): Promise<FileHandle> {
  const path = join(tmpdir(), `stint-input-${randomUUID()}`);
  const handle = await open(path, 'ax+', 0o600);
  await unlink(path);
  return handle;
}

function throwScratchError(error: unknown): never {
  throw serviceError(
    'input-scratch',
    `Could not write a temporary file in ${tmpdir()}: ${messageOf(error)}.`,
    'Free some space there, or set TMPDIR to another folder.',
    error,
  );
}
