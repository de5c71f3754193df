import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { type FileSegment, readFileSegments } from '../../db/batch/file-segments.js';
import type { Cursors } from '../../db/batch/generations.js';
import type { Db } from '../../db/postgres/query.js';
import { readAt, unlessMissing, withFile } from '../disk/io.js';

const CHUNK = 1 << 20;

/** Whether every byte that earlier checkpoints compared with the ledger is still on disk. It renders no line. */
export async function areSegmentsIntact(
  db: Db,
  out: string,
  { generation, files }: Cursors,
): Promise<boolean> {
  const covered = new Map<string, number>();
  for (const segment of await readFileSegments(db, generation.id)) {
    const { path, start, end } = segment;
    const reached = covered.get(path) ?? 0;
    if (end <= reached) continue;
    if (
      start > reached ||
      !(await unlessMissing(withFile(join(out, path), 'r', (file) => matches(file, segment))))
    )
      return false;
    covered.set(path, end);
  }
  return files.every(({ path, checkedBytes }) => (covered.get(path) ?? 0) >= checkedBytes);
}

async function matches(file: FileHandle, { start, end, hash }: FileSegment): Promise<boolean> {
  const found = createHash('sha256');
  for (let at = start; at < end; at += CHUNK) found.update(await readAt(file, at, Math.min(CHUNK, end - at)));
  return found.digest().equals(hash);
}
