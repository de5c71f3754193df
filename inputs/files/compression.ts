import { pipeline, Readable, type Transform } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { damaged } from './file.js';
import { CHUNK } from './store.js';

export type Compression = 'gzip' | 'zstd';

export function compressionOf(head: Buffer): Compression | undefined {
  if (head.length < 4) return head[0] === 0x1f && head[1] === 0x8b ? 'gzip' : undefined;
  const magic = head.readUInt32LE(0);
  if ((magic & 0xffff) === 0x8b1f) return 'gzip';
  // The second is a skippable frame, with which pzstd opens its files.
  return magic === 0xfd2fb528 || magic >>> 4 === 0x184d2a5 ? 'zstd' : undefined;
}

export async function* decompress(
  chunks: AsyncIterable<Buffer>,
  compression: Compression,
  source: string,
): AsyncGenerator<Buffer> {
  try {
    yield* compression === 'gzip' ? through(chunks, createGunzip({ chunkSize: CHUNK })) : unzstd(chunks);
  } catch (error) {
    throw damaged(source, compression, error);
  }
}

/** Returns only once `chunks` has closed its file, even when the reader stops early. */
export async function* through(chunks: AsyncIterable<Buffer>, transform: Transform): AsyncGenerator<Buffer> {
  const input = Readable.from(chunks, { highWaterMark: 1 });
  const closed = new Promise((done) => input.once('close', done));
  try {
    // The pipeline hands any error to `transform`, whose iterator throws it.
    yield* pipeline(input, transform, () => {});
  } finally {
    input.destroy();
    await closed;
  }
}

/** Four bytes of zstd can stand for 128 KB, so it is fed in pieces whose output is sure to fit in memory. */
const ZSTD_PIECE = 2048;

async function* unzstd(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const { Decompress } = await import('fzstd');
  const blocks: Buffer[] = [];
  const decoder = new Decompress((block) => blocks.push(Buffer.from(block)));
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += ZSTD_PIECE) {
      decoder.push(chunk.subarray(at, at + ZSTD_PIECE));
      yield* blocks.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
}
