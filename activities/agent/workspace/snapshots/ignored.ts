/**
 * The ignored files that were there before the job. Other programs change such files at any time, so they stay
 * out of snapshots, where that would halt the job. Instead a journal keeps what each step overwrote.
 */

import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { FileChange } from '../../../../schema/agent/status.js';
import { loadState, saveState } from '../atomic.js';
import { hasNoLinkedParent } from '../paths.js';
import type { Folders } from '../types.js';
import { isAlwaysIgnored, walk } from '../walk.js';
import { compileRules, ignoredIn } from './coverage.js';
import type { Entries, Entry } from './git.js';
import { apply } from './restore.js';
import { differences } from './snapshot.js';
import { store } from './store.js';

/** Too large to copy, so commands get them read-only. */
export interface Uncopied {
  packages: string[];
  repositories: string[];
}

/** Null stands for a file that is absent. */
export interface Journal {
  files: [path: string, entry: Entry | null][];
  changes: { turn: number; path: string; before: Entry | null; after: Entry | null }[];
}

const JOURNAL = 'ignored-journal.json';
const UNCOPIED = 'ignored-uncopied.json';

/** Call after `setup:`. Adds the ignored files that are there now to those that a revert brings back. */
export async function listIgnored(folders: Folders): Promise<Journal> {
  const { root, state, snapshots } = folders;
  const ignored = await ignoredIn(folders);
  const excludedByJob = compileRules(snapshots?.ignore ?? []);
  const packages: string[] = [];
  const { files, repositories } = await walk(root, '', (path) => {
    if (excludedByJob.ignores(path)) return true;
    if (!path.endsWith('/')) return !ignored(path) || isAlwaysIgnored(path);
    const isInstalled = basename(path) === 'node_modules' || existsSync(join(root, path, 'pyvenv.cfg'));
    if (isInstalled) packages.push(path.slice(0, -1));
    return isInstalled || isAlwaysIgnored(path) || existsSync(join(root, path, 'CACHEDIR.TAG'));
  });
  await saveState(state, UNCOPIED, {
    packages,
    repositories: repositories.filter(ignored),
  } satisfies Uncopied);
  const known = await loadState<Journal>(state, JOURNAL);
  const all = new Map([
    ...files.map((path): [string, Entry | null] => [path, null]),
    ...(known?.files ?? []),
  ]);
  const journal = { files: [...all], changes: known?.changes ?? [] };
  await saveState(state, JOURNAL, journal);
  return journal;
}

export async function uncopiedFolders({ state }: Folders): Promise<Uncopied> {
  return (await loadState<Uncopied>(state, UNCOPIED)) ?? { packages: [], repositories: [] };
}

/**
 * Stores the files as they are. Call before a step that may write, and again after it with its turn, so that only
 * the step's own changes are journalled. After a crash in the step, the second call is enough.
 */
export async function keepIgnored(folders: Folders, turn?: number): Promise<Journal> {
  const journal = (await loadState<Journal>(folders.state, JOURNAL)) ?? (await listIgnored(folders));
  if (journal.files.length === 0) return journal;
  const paths = journal.files.map(([path]) => path);
  const oneInEach = new Map(paths.map((path) => [dirname(path), path]));
  const linked = new Set(
    [...oneInEach].flatMap(([folder, path]) => (hasNoLinkedParent(folders.root, path) ? [] : [folder])),
  );
  const now = await store(
    folders,
    paths.filter((path) => !linked.has(dirname(path))),
    'seen-ignored.json',
  );
  return updateJournal(folders, journal, now, turn);
}

async function updateJournal(
  { state }: Folders,
  journal: Journal,
  now: Entries,
  turn?: number,
): Promise<Journal> {
  const changed = journal.files
    .map(([path, before]) => ({ path, before, after: now.get(path) ?? null }))
    .filter(({ before, after }) => before !== after);
  if (changed.length === 0) return journal;
  const next: Journal = {
    files: journal.files.map(([path]) => [path, now.get(path) ?? null]),
    changes: [
      ...journal.changes,
      ...(turn === undefined ? [] : changed.map((change) => ({ ...change, turn }))),
    ],
  };
  await saveState(state, JOURNAL, next);
  return next;
}

function present(files: Iterable<readonly [string, Entry | null]>): Entries {
  return new Map([...files].flatMap(([path, entry]) => (entry === null ? [] : [[path, entry] as const])));
}

/** What the files were before the first of these changes to each. */
function before(changes: Journal['changes']): Map<string, Entry | null> {
  return new Map(changes.toReversed().map(({ path, before }) => [path, before]));
}

/** Undoes what steps did after the turn `to`. That is journalled first, as `turn`, so it too can be undone. */
export async function revertIgnored(folders: Folders, to: number, turn: number): Promise<void> {
  const journal = await keepIgnored(folders);
  const wanted = present(
    new Map([...journal.files, ...before(journal.changes.filter((change) => change.turn > to))]),
  );
  await updateJournal(folders, journal, wanted, turn);
  await apply(folders, differences(present(journal.files), wanted), wanted);
}

/** What steps did to the files after the turn `from`, up to `to`. */
export async function ignoredChanges({ state }: Folders, from: number, to: number): Promise<FileChange[]> {
  const all = (await loadState<Journal>(state, JOURNAL))?.changes ?? [];
  const changes = all.filter(({ turn }) => turn > from && turn <= to);
  return differences(
    present(before(changes)),
    present(new Map(changes.map(({ path, after }) => [path, after]))),
  );
}
