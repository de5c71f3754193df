import { createHash } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { access, readFile, readlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { codeOf } from '../../../../core/errors.js';
import { withFile } from '../../../disk/io.js';
import { loadState, saveState } from '../atomic.js';
import { isMissing, lstatOrNull } from '../paths.js';
import type { Folders } from '../types.js';
import { blobOf, type Entries, type Entry, git, MODE } from './git.js';

type Seen = [path: string, stamp: string, entry: Entry];

/** A file changed this recently could change again within one tick of a coarse clock, so it is read again. */
const SETTLED_MS = 2500;
const STREAMED_BYTES = 32 * 2 ** 20;
const FLUSHED_AT_ONCE = 4;
/** Follows no link, and waits for no pipe. */
const SAFE_READ = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/**
 * Stores the files' bytes in the snapshot repository. A file is read only if its size, times or inode differ from those
 * in the named cache. One that is gone, or cannot be read, is left out.
 */
export async function store(folders: Folders, paths: readonly string[], cache: string): Promise<Entries> {
  const started = Date.now();
  const cached = await loadState<Seen[]>(folders.state, cache);
  const before = cached ?? [];
  const known = new Map(before.map((seen) => [seen[0], seen]));
  const stored = new Set(before.map(([, , entry]) => blobOf(entry)));
  const now: Seen[] = [];

  async function* newBlobs(): AsyncGenerator<Buffer> {
    for (const [index, path] of paths.entries()) {
      if (index % 2000 === 1999) await yieldToEventLoop();
      const absolute = join(folders.root, path);
      const stats = lstatOrNull(absolute);
      if (!stats || !(stats.isFile() || stats.isSymbolicLink())) continue;
      const stamp = [stats.size, stats.mtimeMs, stats.ctimeMs, stats.ino, stats.mode].join();
      const seen = known.get(path);
      if (seen?.[1] === stamp) {
        now.push(seen);
        continue;
      }
      const blob = await blobAt(folders, absolute, stats);
      if (blob === null) continue;
      now.push([path, stats.ctimeMs < started - SETTLED_MS ? stamp : '', `${modeFor(stats)} ${blob.id}`]);
      if (blob.bytes === null || stored.has(blob.id)) continue;
      stored.add(blob.id);
      yield Buffer.concat([Buffer.from(`blob\ndata ${blob.bytes.length}\n`), blob.bytes]);
    }
  }

  const blobs = newBlobs();
  const first = await blobs.next();
  if (!first.done) {
    const input = (async function* (): AsyncGenerator<Buffer> {
      yield first.value;
      yield* blobs;
    })();
    await git(folders, ['fast-import', '--quiet', '--depth=0'], { input });
  }
  const entries = new Map(now.map(([path, , entry]) => [path, entry]));
  const changed = [...new Set([...known.keys(), ...entries.keys()])].filter(
    (path) => known.get(path)?.[2] !== entries.get(path),
  );
  if (cached !== null) await flush(folders.root, changed);
  // Saved last, so the cache never names bytes that a crash kept out of the repository.
  if (now.length !== cached?.length || now.some((seen) => seen.join() !== known.get(seen[0])?.join())) {
    await saveState(folders.state, cache, now);
  }
  return entries;
}

/** Commands do not fsync. Without this, a power cut after the ledger records the files would look like an edit. */
async function flush(root: string, paths: string[]): Promise<void> {
  const all = new Set(paths);
  for (const path of all) all.add(dirname(path));
  const left = [...all];
  async function flushRemaining(): Promise<void> {
    for (let path = left.pop(); path !== undefined; path = left.pop()) {
      await withFile(join(root, path), SAFE_READ, (file) => file.sync()).catch((error: unknown) => {
        // A link is flushed with its folder.
        if (!isMissing(error) && !['EACCES', 'ELOOP', 'EINVAL'].includes(codeOf(error) ?? '')) throw error;
      });
    }
  }
  await Promise.all(Array.from({ length: FLUSHED_AT_ONCE }, flushRemaining));
}

function modeFor(stats: Stats): string {
  if (stats.isSymbolicLink()) return MODE.link;
  return stats.mode & 0o100 ? MODE.program : MODE.file;
}

/** `bytes` is null for a large file, which git has read and stored by itself. */
async function blobAt(
  folders: Folders,
  path: string,
  stats: Stats,
): Promise<{ id: string; bytes: Buffer | null } | null> {
  try {
    if (stats.size > STREAMED_BYTES) {
      await access(path, constants.R_OK);
      const id = await git(folders, [
        '-c',
        'core.bigFileThreshold=32m',
        'hash-object',
        '-w',
        '--no-filters',
        '--',
        path,
      ]);
      return { id: id.toString().trim(), bytes: null };
    }
    const bytes = stats.isSymbolicLink()
      ? await readlink(path, 'buffer')
      : await readFile(path, { flag: SAFE_READ });
    return { id: createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex'), bytes };
  } catch (error) {
    if (isMissing(error) || codeOf(error) === 'EACCES') return null;
    throw error;
  }
}
