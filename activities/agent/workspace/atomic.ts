import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { sync, unlessMissing, withFile } from '../../disk/io.js';
import { run } from '../../os/programs.js';
import type { Folders } from './types.js';

export function isDraft(name: string): boolean {
  return /^\.stint-[\da-f]{16}\.tmp$/.test(name);
}

/**
 * Has `make` create a draft beside the target, then renames it into place. The draft is recorded first,
 * so a crash leaves the old file or the new one, and at most a draft that `removeDrafts` knows of.
 */
export async function replace(
  { state, requireLease }: Folders,
  target: string,
  make: (draft: string) => Promise<void>,
): Promise<void> {
  const name = `.stint-${randomBytes(8).toString('hex')}.tmp`;
  const draft = join(dirname(target), name);
  const record = join(state, 'drafts', name);
  await mkdir(dirname(record), { recursive: true });
  await writeFile(record, draft);
  try {
    await make(draft);
    await requireLease?.();
    await rename(draft, target);
    await sync(dirname(target));
  } finally {
    await unlessMissing(rm(draft, { force: true }));
    await rm(record, { force: true });
  }
}

export async function removeDrafts(state: string): Promise<void> {
  const folder = join(state, 'drafts');
  for (const name of (await unlessMissing(readdir(folder))) ?? []) {
    const draft = (await unlessMissing(readFile(join(folder, name), 'utf8'))) ?? '';
    if (basename(draft) === name) await unlessMissing(rm(draft, { force: true }));
    await rm(join(folder, name), { force: true });
  }
}

export async function createFile(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  await withFile(path, 'wx', async (file) => {
    if (mode !== undefined) await file.chmod(mode);
    await file.writeFile(content);
    await file.sync();
  });
}

/** Replaces one of the state folder's JSON files. */
export async function saveState(state: string, name: string, value: unknown): Promise<void> {
  const draft = join(state, `${name}.${randomBytes(8).toString('hex')}.tmp`);
  await createFile(draft, JSON.stringify(value));
  await rename(draft, join(state, name));
  await sync(state);
}

export async function loadState<T>(state: string, name: string): Promise<T | null> {
  const text = await unlessMissing(readFile(join(state, name), 'utf8'));
  return text === null ? null : (JSON.parse(text) as T);
}

/** Removes a folder that commands have written in, and may have made parts of read-only, as Go does. */
export async function removeTree(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true }).catch(async () => {
    await run(['chmod', '-R', 'u+rwX', folder], { PATH: '/usr/bin:/bin' });
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  });
}
