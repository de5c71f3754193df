/** Which files a path in a call stands for: the workspace's, or those of a library that commands can read. */

import { isAbsolute, relative, resolve } from 'node:path';
import { isWithin } from '../../../../core/environment/paths.js';
import type { WorkspacePath } from '../paths.js';
import { locate, realPathOf } from '../paths.js';
import { borrowedBy, keptAt, shownAt } from '../sandbox/checkout.js';
import { outsideView } from '../sandbox/mounts.js';
import type { Folders, Policy, ToolCall, Workspace } from '../types.js';
import { type Parsed, parseCall } from './definitions.js';

/** What a reading tool looks in. */
export interface Source extends Folders {
  /** Set outside the workspace. `path` is the one that was asked for, resolved. */
  library?: { path: string; isHidden(path: string): boolean };
}

/** Commands see a worktree at the path of its checkout, so a path that is copied from their output starts there. */
export function parseIn(workspace: Workspace, { tools }: Policy, call: ToolCall): Parsed {
  const parsed = parseCall(tools, call);
  if (parsed.kind === 'outside' || parsed.kind === 'shell') return parsed;
  const [{ path = '' }, shown] = [parsed.input, shownAt(workspace, workspace.root)];
  if (!isAbsolute(path) || !isWithin(shown, path)) return parsed;
  return { ...parsed, input: { ...parsed.input, path: relative(shown, path) || '.' } } as Parsed;
}

/** A job without a shell reads nothing outside its workspace but the packages that its worktree borrows. */
export function sourceOf(workspace: Workspace, { tools }: Policy, asked = '.'): Source {
  if (asked.includes('\0')) return workspace;
  const written = resolve(workspace.root, asked);
  const kept = keptAt(workspace, written);
  const path = realPathOf(kept);
  if (isWithin(workspace.root, path)) return workspace;
  const { libraries, hidden } = outsideView(workspace);
  const hasShell = tools.some(({ name }) => name === 'shell');
  const isHidden = (each: string): boolean => hidden.some((folder) => isWithin(folder, each));
  const isOpen = [...borrowedBy(workspace), ...(hasShell ? libraries : [])].some((folder) =>
    isWithin(folder, path),
  );
  return isOpen && !isHidden(path) ? { ...workspace, library: { path, isHidden } } : workspace;
}

/** A library's paths are from `/`. */
export function placeIn({ root, library }: Source, path = '.'): WorkspacePath {
  return library === undefined ? locate(root, path) : locate('/', library.path);
}
