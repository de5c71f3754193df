import { sha256 } from '../../../../core/hash.js';
import type { FileChange } from '../../../../schema/agent/status.js';
import { loadState, saveState } from '../atomic.js';
import { hasNoLinkedParent } from '../paths.js';
import { secretMatcher } from '../secrets/files.js';
import type { Folders, SnapshotId } from '../types.js';
import { walk } from '../walk.js';
import { ignoredIn, originalsOf } from './coverage.js';
import { type Entries, git, readTree, writeTree } from './git.js';
import { store } from './store.js';

/**
 * A tree holds an ignored file only while it differs from its original, so that covering one more file
 * changes no snapshot's id or meaning. This entry, a link to no commit, says that such a file was removed.
 */
const REMOVED = `160000 ${'f'.repeat(40)}`;

export async function takeSnapshot(folders: Folders): Promise<SnapshotId> {
  const { root, state } = folders;
  const originals = await originalsOf(folders);
  const { files } = await walk(root, '', await ignoredIn(folders));
  const extra = [...originals.keys()].filter((path) => hasNoLinkedParent(root, path));
  const entries = await store(folders, [...files, ...extra], 'seen.json');
  for (const [path, original] of originals) {
    if ((entries.get(path) ?? null) === original) entries.delete(path);
    else if (!entries.has(path)) entries.set(path, REMOVED);
  }
  const listing = sha256(JSON.stringify([...entries])).toString('hex');
  const last = await loadState<{ listing: string; id: SnapshotId }>(state, 'last.json');
  if (last?.listing === listing) return last.id;
  const id = await writeTree(folders, entries);
  await saveState(state, 'last.json', { listing, id });
  return id;
}

/** Every covered file of a snapshot. */
export async function entriesOf(folders: Folders, id: SnapshotId): Promise<Entries> {
  const entries = await readTree(folders, id);
  for (const [path, original] of await originalsOf(folders)) {
    if (entries.get(path) === REMOVED) entries.delete(path);
    else if (original !== null && !entries.has(path)) entries.set(path, original);
  }
  return entries;
}

export function differences(from: Entries, to: Entries): FileChange[] {
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((path) => from.get(path) !== to.get(path))
    .sort()
    .map((path) => ({ path, kind: !from.has(path) ? 'added' : to.has(path) ? 'changed' : 'removed' }));
}

export async function listChanges(
  folders: Folders,
  from: SnapshotId,
  to?: SnapshotId,
): Promise<FileChange[]> {
  const target = to ?? (await takeSnapshot(folders));
  return target === from ? [] : differences(await entriesOf(folders, from), await entriesOf(folders, target));
}

export async function patchBetween(
  folders: Folders,
  from: SnapshotId,
  to?: SnapshotId,
  without: string[] = [],
): Promise<string> {
  const target = to ?? (await takeSnapshot(folders));
  return (await diff(folders, from, target, [], (path) => !without.includes(path))).toString();
}

/** For the model. A patch would show what a secret file was, as well as what it is. */
export async function patchWithoutSecrets(
  folders: Folders,
  from: SnapshotId,
  to: SnapshotId,
  without: string[],
): Promise<string> {
  const isSecret = await secretMatcher(folders);
  return (
    await diff(folders, from, to, [], (path) => !isSecret({ path, asked: path }) && !without.includes(path))
  ).toString();
}

export async function exactPatchFrom(folders: Folders, from: SnapshotId): Promise<Buffer> {
  return diff(folders, from, await takeSnapshot(folders), ['--binary']);
}

async function diff(
  folders: Folders,
  from: SnapshotId,
  target: SnapshotId,
  flags: string[],
  shows: (path: string) => boolean = () => true,
): Promise<Buffer> {
  if (target === from) return Buffer.alloc(0);
  const trees = await Promise.all(
    [from, target].map(async (id) =>
      writeTree(folders, new Map([...(await entriesOf(folders, id))].filter(([path]) => shows(path)))),
    ),
  );
  return git(folders, ['diff-tree', '-r', '-p', '-M', ...flags, ...trees]);
}
