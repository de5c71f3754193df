import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, mkdir, rename, rm, rmdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { FileChange } from '../../../../schema/agent/status.js';
import { sync, unlessMissing } from '../../../disk/io.js';
import { removeDrafts, replace } from '../atomic.js';
import { hasNoLinkedParent, lstatOrNull } from '../paths.js';
import { secretMatcher } from '../secrets/files.js';
import type { Folders, SnapshotId } from '../types.js';
import { type Entries, type Entry, MODE, modeOf, readBlob } from './git.js';
import { differences, entriesOf, takeSnapshot } from './snapshot.js';

/** What is overwritten is snapshotted first, so a restore can itself be undone. */
export async function restoreSnapshot(folders: Folders, id: SnapshotId): Promise<FileChange[]> {
  const wanted = await entriesOf(folders, id);
  await removeDrafts(folders.state);
  const changes = differences(await entriesOf(folders, await takeSnapshot(folders)), wanted);
  await apply(folders, changes, wanted);
  return changes;
}

/** Removals come first, since they may clear the way for a file that was replaced by a folder, or the reverse. */
export async function apply(
  folders: Folders,
  changes: readonly FileChange[],
  wanted: Entries,
): Promise<void> {
  for (const { path } of changes) if (!wanted.has(path)) await remove(folders, path);
  for (const { path } of changes) {
    const entry = wanted.get(path);
    if (entry !== undefined) await put(folders, path, entry);
  }
}

async function remove({ root, requireLease }: Folders, path: string): Promise<void> {
  if (!hasNoLinkedParent(root, path)) return;
  await requireLease?.();
  await ensureParentFolders(root, path);
  await rm(join(root, path), { force: true });
  let folder = dirname(path);
  while (folder !== '.' && (await removeIfEmpty(join(root, folder)))) folder = dirname(folder);
  await unlessMissing(sync(join(root, folder)));
}

function removeIfEmpty(folder: string): Promise<boolean> {
  return rmdir(folder).then(
    () => true,
    () => false,
  );
}

/** A file that no snapshot covers cannot be restored, so it is renamed and never deleted. */
async function moveAside(path: string): Promise<void> {
  await rename(path, `${path}.displaced-${randomBytes(3).toString('hex')}`);
}

/** Makes each folder above the path a real and writable one. */
async function ensureParentFolders(root: string, path: string): Promise<void> {
  let folder = root;
  for (const name of path.split('/').slice(0, -1)) {
    folder = join(folder, name);
    const found = lstatOrNull(folder);
    if (found && !found.isDirectory()) await moveAside(folder);
    if (!found?.isDirectory()) await mkdir(folder);
    else if ((found.mode & 0o700) !== 0o700) await chmod(folder, found.mode | 0o700);
  }
}

async function put(folders: Folders, path: string, entry: Entry): Promise<void> {
  const target = join(folders.root, path);
  await ensureParentFolders(folders.root, path);
  const found = lstatOrNull(target);
  if (found?.isDirectory() && !(await removeIfEmpty(target))) await moveAside(target);
  await replace(folders, target, async (draft) => {
    if (modeOf(entry) === MODE.link) return symlink(await readBlob(folders, entry), draft);
    const program = modeOf(entry) === MODE.program;
    // Permissions are not recorded, so a restored secret is made readable only by its owner.
    const readers = (await secretMatcher(folders))({ path, asked: path }) ? 0o700 : 0o777;
    const mode = readers & (program ? 0o777 : 0o666);
    await readBlob(folders, entry, createWriteStream(draft, { flags: 'wx', mode }));
    if (found?.isFile()) {
      const kept = (found.mode & 0o666) | 0o400;
      await chmod(draft, program ? kept | ((kept & 0o444) >> 2) : kept);
    }
    await sync(draft);
  });
}
