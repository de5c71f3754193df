/**
 * A worktree of Stint's own. Its files are checked out and committed through the person's repository, so that its
 * filters and line endings apply. Its `.git` is a separate repository that shares those objects, so that git's
 * reading commands work inside while the person's holds no trace of it.
 */

import { randomBytes } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { copyFile, cp, mkdir, readdir, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { runGit } from '../../../core/environment/git.js';
import { globSchema } from '../../../schema/agent/rules.js';
import type { FileChange } from '../../../schema/agent/status.js';
import { removeTree } from './atomic.js';
import { INSTRUCTION_FILES, SKILL_FOLDERS } from './instructions.js';
import { hasNoLinkedParent } from './paths.js';
import { bubblewrapFor } from './sandbox/bubblewrap.js';
import type { Checkout, Workspace } from './types.js';

export type Worktree = Workspace & { checkout: Checkout };

const NOBODY = {
  GIT_AUTHOR_NAME: 'Stint',
  GIT_AUTHOR_EMAIL: 'stint@localhost',
  GIT_COMMITTER_NAME: 'Stint',
  GIT_COMMITTER_EMAIL: 'stint@localhost',
};

function indexOf({ worktree }: Checkout): string {
  return join(worktree, '.git/index');
}

/** Runs git with the person's repository and settings, on the worktree's files. */
function onFiles(
  checkout: Checkout,
  args: string[],
  { index = indexOf(checkout), ...run }: { index?: string; input?: string; mayDecline?: boolean } = {},
): Promise<string> {
  const { top, worktree } = checkout;
  return runGit(worktree, args, {
    ...run,
    env: { GIT_DIR: join(top, '.git'), GIT_WORK_TREE: worktree, GIT_INDEX_FILE: index },
  });
}

async function pointAt({ worktree }: Checkout, branch: string, commit: string): Promise<void> {
  await runGit(worktree, ['update-ref', `refs/heads/${branch}`, commit]);
  await runGit(worktree, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
}

function paths(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

/** Replaces whatever an interrupted try has left. */
export async function createWorktree(
  { root, checkout }: Worktree,
  branch: string,
  commit: string,
): Promise<void> {
  await removeTree(checkout.worktree);
  await runGit(checkout.top, [
    'clone',
    '--quiet',
    '--shared',
    '--no-checkout',
    '--template=',
    '.',
    checkout.worktree,
  ]);
  // Git ignores --shared for a shallow repository.
  await writeFile(join(checkout.worktree, '.git/objects/info/alternates'), `${checkout.objects}\n`);
  await onFiles(checkout, ['read-tree', '--reset', '-u', commit]);
  await pointAt(checkout, branch, commit);
  await mkdir(root, { recursive: true });
  // People often keep their instructions and skills out of git.
  const own = join(checkout.top, relative(checkout.worktree, root));
  for (const path of paths(
    await runGit(own, ['ls-files', '-z', '--others', '--', ...INSTRUCTION_FILES, ...SKILL_FOLDERS]),
  ))
    if (hasNoLinkedParent(root, path))
      await cp(join(own, path), join(root, path), { force: false, recursive: true });
}

/**
 * Takes up commits that a person has added to the branch, and returns the paths that they change. Git refuses if they
 * touch a file with uncommitted work.
 */
export async function moveWorktree(
  { checkout }: Worktree,
  branch: string,
  from: string,
  to: string,
): Promise<string[]> {
  await onFiles(checkout, ['update-index', '-q', '--refresh'], { mayDecline: true });
  await onFiles(checkout, ['read-tree', '-m', '-u', from, to]);
  await pointAt(checkout, branch, to);
  return paths(await runGit(checkout.top, ['diff-tree', '-r', '-z', '--name-only', from, to]));
}

/** An empty folder stays, since the functions that read snapshots expect the workspace to exist. */
export async function removeWorktree({ root, checkout, requireLease }: Worktree): Promise<void> {
  await requireLease?.();
  await removeTree(checkout.worktree);
  await mkdir(root, { recursive: true });
}

/**
 * Makes a place in the worktree for each of the checkout's installed packages, unless `setup` installs its own, and
 * for what `sandbox.read` names that git does not track. Returns their paths from the top.
 */
export async function borrow(workspace: Worktree, hasSetup: boolean): Promise<string[]> {
  const { top, worktree } = workspace.checkout;
  const untracked = hasSetup ? [] : paths(await runGit(top, ['ls-files', '-z', '--others', '--directory']));
  const packages = untracked.filter(
    (path) => basename(path) === 'node_modules' || existsSync(join(top, path, 'pyvenv.cfg')),
  );
  const named = workspace.sandbox.read
    .filter((path) => globSchema.safeParse(path).success)
    .map((path) => relative(worktree, join(workspace.root, path)));
  const isSandboxed = !workspace.sandbox.allowUnsandboxed || (await bubblewrapFor(workspace)) !== null;
  const borrowed: string[] = [];
  for (const path of [...packages, ...named].map((each) => each.replace(/\/$/, ''))) {
    const [source, place] = [join(top, path), join(worktree, path)];
    // A submodule is an empty folder in the worktree.
    const isFree =
      !existsSync(place) ||
      (await readdir(place).then(
        ({ length }) => length === 0,
        () => false,
      ));
    if (!isFree || !existsSync(source) || !hasNoLinkedParent(worktree, path)) continue;
    await mkdir(dirname(place), { recursive: true });
    await rm(place, { recursive: true, force: true });
    if (!isSandboxed) await symlink(source, place);
    else await (statSync(source).isDirectory() ? mkdir(place) : writeFile(place, ''));
    borrowed.push(path);
  }
  return borrowed;
}

/** Of changes from the workspace's root, the files that no commit would hold. */
export async function ignoredByGit({ checkout, root }: Worktree, changes: FileChange[]): Promise<string[]> {
  const folder = relative(checkout.worktree, root);
  const input = changes
    .flatMap(({ kind, path }) => (kind === 'removed' ? [] : [`./${join(folder, path)}\0`]))
    .join('');
  const ignored = await onFiles(checkout, ['check-ignore', '-z', '--stdin'], { input, mayDecline: true });
  return paths(ignored).map((path) => relative(folder, path));
}

interface CommitOrder {
  branch: string;
  parent: string;
  /** Where the branch must still be. Null if it does not exist. */
  tip: string | null;
  /** From the workspace's root. Files that git ignores are left out here. */
  changes: FileChange[];
  /** Paths from the top that earlier commits changed, and that may since have been changed back. */
  committed: string[];
  message(files: FileChange[]): string;
}

/** Returns the branch's new tip, which is `parent` if nothing has changed, and the paths that the commit changes. */
export async function commitWork(
  workspace: Worktree,
  order: CommitOrder,
): Promise<{ commit: string; files: string[] }> {
  const { checkout, root, state } = workspace;
  const { branch, parent, tip } = order;
  const index = join(state, `index.${randomBytes(8).toString('hex')}.tmp`);
  await copyFile(indexOf(checkout), index);
  await onFiles(checkout, ['read-tree', '--reset', parent], { index });

  const fromTop = (path: string): string => relative(checkout.worktree, join(root, path));
  const tracked = new Set(paths(await onFiles(checkout, ['ls-files', '-z'], { index })));
  const ignored = new Set(await ignoredByGit(workspace, order.changes));
  const wanted = order.changes.filter(
    ({ kind, path }) => tracked.has(fromTop(path)) || (kind !== 'removed' && !ignored.has(path)),
  );
  await onFiles(checkout, ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
    index,
    input: [...new Set([...wanted.map(({ path }) => fromTop(path)), ...order.committed])]
      .map((path) => `${path}\0`)
      .join(''),
  });
  const tree = await onFiles(checkout, ['write-tree'], { index });
  const rows = paths(await runGit(checkout.top, ['diff-tree', '-r', '-z', '--name-status', parent, tree]));
  const files = rows.flatMap((letter, at): FileChange[] =>
    at % 2 === 0
      ? [
          {
            path: rows[at + 1] ?? '',
            kind: letter === 'A' ? 'added' : letter === 'D' ? 'removed' : 'changed',
          },
        ]
      : [],
  );

  const hasIdentity = (
    await runGit(checkout.top, ['config', '--get-regexp', '^user\\.(name|email)$'], { mayDecline: true })
  ).match(/^user\.(name|email)/gm);
  const env = new Set(hasIdentity).size === 2 ? {} : NOBODY;
  const commit =
    files.length === 0
      ? parent
      : await runGit(checkout.top, ['commit-tree', tree, '-p', parent], { input: order.message(files), env });
  await workspace.requireLease?.();
  if (commit !== tip)
    await runGit(checkout.top, ['update-ref', '-m', 'stint', `refs/heads/${branch}`, commit, tip ?? ''], {
      env,
    });
  await pointAt(checkout, branch, commit);
  await rename(index, indexOf(checkout));
  return { commit, files: files.map(({ path }) => path) };
}

/** For each of `others`, whether merging it with `commit` would conflict. What git writes stays in the worktree. */
export async function conflictsWith(
  { checkout }: Worktree,
  commit: string,
  others: string[],
): Promise<boolean[]> {
  if (others.length === 0) return [];
  const input = others.map((other) => `${commit} ${other}\n`).join('');
  // Git before 2.39 cannot merge without a checkout, so branches that change the same file all count as conflicting.
  const output = await runGit(checkout.worktree, ['merge-tree', '--stdin', '--name-only', '--no-messages'], {
    input,
  }).catch(() => '');
  const results = output.split('\0\0');
  return others.map((_, at) => !results[at]?.startsWith('1\0'));
}
