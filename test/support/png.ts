import { deflateSync } from 'node:zlib';

/** A grey image. Nothing here checks a chunk's checksum, so those are zero. */
export function png(width: number, height: number) {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const chunk = (type: string, data: Buffer) =>
    Buffer.concat([word(data.length), Buffer.from(type), data, word(0)]);
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([word(width), word(height), Buffer.of(8, 0, 0, 0, 0)])),
    chunk('IDAT', deflateSync(Buffer.alloc((width + 1) * height))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}
