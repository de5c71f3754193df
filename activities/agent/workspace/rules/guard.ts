import { randomUUID } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isWithin } from '../../../../core/environment/paths.js';
import type { FileChange } from '../../../../schema/agent/status.js';
import { loadState, saveState } from '../atomic.js';
import { baseOf, matcher } from '../globs.js';
import { outcomeOf } from '../output/outcome.js';
import { hasNoLinkedParent, lstatOrNull } from '../paths.js';
import { ignoredIn } from '../snapshots/coverage.js';
import type { Entries, Entry } from '../snapshots/git.js';
import { uncopiedFolders } from '../snapshots/ignored.js';
import { apply } from '../snapshots/restore.js';
import { differences } from '../snapshots/snapshot.js';
import { store } from '../snapshots/store.js';
import type { Folders, Outcome } from '../types.js';
import { filesMatching, walk } from '../walk.js';
import { type Protection, protectionOf } from './protections.js';

interface Guard {
  protections: readonly Protection[];
  /** Whether the work will make the paths that it is given read-only. */
  mounts: boolean;
  /** Protected paths that this work may change. */
  except?: readonly string[];
}

/** On disk while the work runs, so that after a crash its changes to protected files are still undone. */
interface GuardRecord {
  id: string;
  since: number;
  globs: string[];
  /** By glob, the paths that it does not protect. */
  spared?: Record<string, readonly string[]>;
  except: readonly string[];
  files: [string, Entry][];
  /** Each read-only path, with the inode of the folder that holds it. */
  mounted: [string, number][];
}

const RECORD_FILE = 'held.json';
/** Each mount slows every start. Files beyond this many are restored afterwards instead. */
const MAX_MOUNTS = 200;
const MOST_LISTED = 10;
/** A file system's clock may be coarser than ours. */
const CLOCK_SLACK_MS = 2000;

/**
 * Runs work that may write to the workspace, then puts back any protected file that it changed. Mounts
 * prevent most such changes, but not a new file that matches a glob, or the renaming of a folder above.
 */
export async function guarded(
  folders: Folders,
  guard: Guard,
  work: (readOnly: string[]) => Promise<Outcome>,
): Promise<Outcome> {
  const { root, state } = folders;
  const { protections, except = [] } = guard;
  await releaseInterrupted(folders);
  const globs = [...new Set(protections.flatMap(({ glob, kind }) => (kind === 'packages' ? [] : [glob])))];
  const spared = Object.fromEntries(
    protections.flatMap(({ glob, except }) => (except ? [[glob, except]] : [])),
  );
  const files = await protectedFiles(folders, { globs, spared });
  const readOnly = guard.mounts ? await mountable(folders, protections, [...files.keys()]) : [];
  if (protections.length === 0) return work(readOnly);
  const record: GuardRecord = {
    id: randomUUID(),
    since: Date.now() - CLOCK_SLACK_MS,
    globs,
    spared,
    except,
    files: [...files],
    mounted: readOnly.map((path) => [path, parentInode(root, path)]),
  };
  await saveState(state, RECORD_FILE, record);
  const outcome = await work(readOnly).catch(async (error: unknown) => {
    await release(folders, record);
    throw error;
  });
  const undone = await release(folders, record);
  const rule = (path: string): string => protectionOf(protections, { path, asked: path })?.rule ?? '';
  if (undone.length > 0) {
    const lines = undone
      .slice(0, MOST_LISTED)
      .map(({ path }) => `Error: ${path} is protected, and was put back as it was. ${rule(path)}`);
    if (undone.length > MOST_LISTED) lines.push(`Error: so were ${undone.length - MOST_LISTED} more files.`);
    return outcomeOf(outcome.tried, [...lines, outcome.output].join('\n'), {
      class: 'protected',
      retry: 'no',
    });
  }
  // The system's error does not say why the file is read-only.
  const errorLines = outcome.output
    .split('\n')
    .filter((line) => /read-only file system|resource busy/i.test(line));
  const hit = readOnly.find((path) => errorLines.some((line) => line.includes(path)));
  if (hit === undefined) return outcome;
  return { ...outcome, output: `${outcome.output.trimEnd()}\nError: ${hit} is protected. ${rule(hit)}` };
}

export async function releaseInterrupted(folders: Folders): Promise<void> {
  const record = await loadState<GuardRecord>(folders.state, RECORD_FILE);
  if (record !== null) await release(folders, record);
}

async function release(folders: Folders, record: GuardRecord): Promise<FileChange[]> {
  const { root, state } = folders;
  // A worker that was frozen, and whose work has been released by another, must not put back stale files.
  if ((await loadState<GuardRecord>(state, RECORD_FILE))?.id !== record.id) return [];
  const wanted = new Map(record.files);
  // The work cannot change files under a mount that stayed in place. Such a change is a person's, so it is kept.
  const intact = record.mounted.filter(
    ([path, inode]) => hasNoLinkedParent(root, path) && parentInode(root, path) === inode,
  );
  const excepted = record.except.map(matcher);
  const changes = differences(await protectedFiles(folders, record, record.since), wanted).filter(
    ({ path }) =>
      !intact.some(([mount]) => mount === '' || isWithin(mount, path)) &&
      !excepted.some((matches) => matches(path)),
  );
  // The other changes may also be a person's, made during the work or since a crash, so a copy is kept.
  const copies = join(state, 'displaced', new Date().toISOString());
  for (const { path, kind } of changes) {
    if (kind !== 'added') await cp(join(root, path), join(copies, path), { verbatimSymlinks: true });
  }
  await apply(folders, changes, wanted);
  await rm(join(state, RECORD_FILE), { force: true });
  return changes;
}

function parentInode(root: string, path: string): number {
  return lstatOrNull(dirname(join(root, path)))?.ino ?? 0;
}

/** Makes readable again what the work made unreadable, since a change to it would otherwise be missed. */
function restoreReadAccess(path: string, since: number): void {
  const found = lstatOrNull(path);
  if (!found || found.isSymbolicLink() || found.ctimeMs < since || found.uid !== process.getuid?.()) return;
  const needed = found.isDirectory() ? 0o500 : 0o400;
  if ((found.mode & needed) !== needed) chmodSync(path, found.mode | needed);
}

async function protectedFiles(
  folders: Folders,
  { globs, spared }: Pick<GuardRecord, 'globs' | 'spared'>,
  since?: number,
): Promise<Entries> {
  if (globs.length === 0) return new Map();
  const prepare =
    since === undefined
      ? undefined
      : (path: string): void => restoreReadAccess(join(folders.root, path), since);
  const exceptions = new Map(Object.entries(spared ?? {}));
  const matches = await Promise.all(
    globs.map(async (glob) => {
      const excepted = (exceptions.get(glob) ?? []).map(matcher);
      const paths = await filesMatching(folders.root, glob, prepare);
      return paths.filter((path) => !excepted.some((matches) => matches(path)));
    }),
  );
  return store(folders, [...new Set(matches.flat())], 'seen-protected.json');
}

/** Never a link: to mount one would show the sandbox whatever it points to. */
async function mountable(
  folders: Folders,
  protections: readonly Protection[],
  files: readonly string[],
): Promise<string[]> {
  const { root } = folders;
  const isPlain = (path: string): boolean => {
    const found = path === '' || hasNoLinkedParent(root, path) ? lstatOrNull(join(root, path)) : null;
    return found !== null && (found.isFile() || found.isDirectory());
  };
  const { repositories } = await walk(root, '', await ignoredIn(folders));
  const wholeFolders = protections
    .map(({ glob }) => baseOf(glob))
    .flatMap(({ base, whole }) =>
      whole && lstatOrNull(join(root, base))?.isDirectory() && isPlain(base) ? [base] : [],
    );
  const singles = files.filter(
    (path) => !wholeFolders.some((folder) => folder === '' || isWithin(folder, path)),
  );
  const all = [
    ...repositories,
    ...(await uncopiedFolders(folders)).repositories,
    ...wholeFolders,
    ...singles.slice(0, MAX_MOUNTS),
  ];
  return [...new Set(all)].filter(isPlain);
}
