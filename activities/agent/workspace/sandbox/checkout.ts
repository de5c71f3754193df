/**
 * Commands see a worktree at the path of the checkout that it was made from, with that checkout's installed
 * packages. So a virtual environment, an editable install or a PATH entry that names the checkout leads to the
 * agent's files, and the person's own are out of reach.
 */

import { join, relative } from 'node:path';
import { isWithin } from '../../../../core/environment/paths.js';
import type { Workspace } from '../types.js';

/** Where commands see a path of this machine. */
export function shownAt({ checkout }: Workspace, path: string): string {
  return checkout && isWithin(checkout.worktree, path)
    ? join(checkout.top, relative(checkout.worktree, path))
    : path;
}

export function borrowedBy({ checkout }: Workspace): string[] {
  return checkout?.borrowed.map((path) => join(checkout.top, path)) ?? [];
}

/** Where the bytes of a path of the workspace are. */
export function keptAt(workspace: Workspace, path: string): string {
  const shown = shownAt(workspace, path);
  return borrowedBy(workspace).some((folder) => isWithin(folder, shown)) ? shown : path;
}
