import { lstatSync, mkdirSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isWithin } from '../../../core/environment/paths.js';
import { codeOf, usageError } from '../../../core/errors.js';
import { Refusal } from './output/outcome.js';
import type { Folders } from './types.js';

/** A path that is known to lead to somewhere inside the workspace. */
export interface WorkspacePath {
  absolute: string;
  /** From the root, with every symlink followed. The root itself is ''. */
  path: string;
  /** From the root, as it was written. */
  asked: string;
}

const MAX_LINKS = 40;

/** The same folders by their real paths, which every function below index.ts relies on. */
export function withRealPaths<T extends Folders>(folders: T): T {
  const root = realPathOf(folders.root);
  const state = realPathOf(folders.state);
  if (!lstatOrNull(root)?.isDirectory()) {
    throw usageError(
      'workspace-missing',
      `The workspace ${folders.root} is not a folder.`,
      'Create it, or put it back.',
    );
  }
  if (isWithin(root, state)) {
    throw usageError(
      'workspace-holds-state',
      `The workspace ${folders.root} contains Stint's own state (${folders.state}).`,
      'Choose a narrower workspace, or set STINT_HOME to a folder outside it.',
    );
  }
  mkdirSync(state, { recursive: true, mode: 0o700 });
  return { ...folders, root, state };
}

export function isMissing(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '');
}

/** Of the name itself, never of what it links to. Null when it cannot be seen. */
export function lstatOrNull(path: string): Stats | null {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) ?? null;
  } catch (error) {
    if (['ENOTDIR', 'EACCES', 'ELOOP', 'ENAMETOOLONG'].includes(codeOf(error) ?? '')) return null;
    throw error;
  }
}

/** The real path that a write would go to, even if it, or the target of a link on the way, does not exist. */
export function realPathOf(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
  const folder = realPathOf(dirname(path), links);
  const name = join(folder, basename(path));
  if (!lstatOrNull(name)?.isSymbolicLink()) return name;
  if (links >= MAX_LINKS) throw new Refusal('bad-input', `${path} leads through too many links.`);
  return realPathOf(resolve(folder, readlinkSync(name)), links + 1);
}

export function locate(root: string, path: string): WorkspacePath {
  if (path.includes('\0')) throw new Refusal('bad-input', 'A path cannot contain NUL.');
  const written = resolve(root, path);
  const absolute = realPathOf(written);
  if (!isWithin(root, absolute))
    throw new Refusal('outside-workspace', `${path} leads outside the workspace.`);
  const real = relative(root, absolute);
  return { absolute, path: real, asked: isWithin(root, written) ? relative(root, written) : real };
}

/** Like `locate`, but null for a path that it refuses. */
export function tryLocate(root: string, path: string): WorkspacePath | null {
  try {
    return locate(root, path);
  } catch (error) {
    if (error instanceof Refusal || codeOf(error) !== undefined) return null;
    throw error;
  }
}

/** Whether the path's folders are all real, so that using it cannot follow a link out of the workspace. */
export function hasNoLinkedParent(root: string, path: string): boolean {
  const folder = dirname(join(root, path));
  return tryLocate(root, folder)?.absolute === folder;
}

export function isInGit(path: string): boolean {
  return /(^|\/)\.git(\/|$)/i.test(path);
}

/** PATH without the folders in which an agent could plant a program for Stint itself to run. */
export function trustedPath(path: string | undefined, root: string | null): string {
  return (path ?? '/usr/bin:/bin')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .filter((folder) => root === null || !(isWithin(root, folder) || tryLocate(root, folder)))
    .join(delimiter);
}
