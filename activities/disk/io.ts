import { createHash } from 'node:crypto';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf } from '../../core/errors.js';

/** Null when the path does not lead to a file. */
export async function unlessMissing<T>(operation: Promise<T>): Promise<T | null> {
  try {
    return await operation;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(codeOf(error) ?? '')) return null;
    throw error;
  }
}

export async function sizeOf(path: string): Promise<number | null> {
  const found = await unlessMissing(stat(path));
  return found?.isFile() ? found.size : null;
}

export async function withFile<T>(
  path: string,
  flags: string | number,
  use: (file: FileHandle) => Promise<T>,
): Promise<T> {
  const file = await open(path, flags);
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}

/** Shorter than `length` only at the end of the file. */
export async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.max(0, length));
  let filled = 0;
  while (filled < length) {
    const { bytesRead } = await file.read(buffer, filled, length - filled, position + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return buffer.subarray(0, filled);
}

export async function writeAt(file: FileHandle, position: number, bytes: Buffer): Promise<void> {
  for (let written = 0; written < bytes.length; ) {
    written += (await file.write(bytes, written, bytes.length - written, position + written)).bytesWritten;
  }
}

/** Flushes a file, or the names in a folder, to the disk. */
export async function sync(path: string): Promise<void> {
  await withFile(path, 'r', (file) => file.sync());
}

/** Flushes every folder above a path, since any may be new. Skips those that refuse: Stint did not create them. */
export async function syncAbove(path: string): Promise<void> {
  for (let inner = path; dirname(inner) !== inner; inner = dirname(inner)) {
    await sync(dirname(inner)).catch((error: unknown) => {
      if (!['EACCES', 'EPERM', 'EROFS', 'EINVAL', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
    });
  }
}

/** The SHA-256 of a whole file, or null if there is none. */
export async function fingerprint(path: string): Promise<string | null> {
  return unlessMissing(
    withFile(path, 'r', async (file) => {
      const hash = createHash('sha256');
      for await (const chunk of file.createReadStream({ autoClose: false })) hash.update(chunk);
      return hash.digest('hex');
    }),
  );
}
