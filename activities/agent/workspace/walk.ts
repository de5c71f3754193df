import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../../../core/errors.js';
import { isDraft } from './atomic.js';
import { baseOf, matcher } from './globs.js';
import { hasNoLinkedParent, isInGit, isMissing, lstatOrNull } from './paths.js';

/** Installed packages, caches and editors' scratch files: large or always changing, and not the agent's work. */
export const ALWAYS_IGNORED = [
  'node_modules',
  '.venv',
  '__pycache__',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.tox',
  '.gradle',
  '.DS_Store',
];

interface Walked {
  /** Files and symlinks, from the root. */
  files: string[];
  /** Every .git that was passed by. */
  repositories: string[];
}

/** Sorted. A folder that has vanished or cannot be read is empty. */
export async function entriesIn(folder: string): Promise<Dirent[]> {
  try {
    const entries = await readdir(folder, { withFileTypes: true });
    return entries.filter(({ name }) => !isDraft(name)).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    if (isMissing(error) || codeOf(error) === 'EACCES') return [];
    throw error;
  }
}

/** Follows no link and enters no .git. `skip` sees a folder, with a closing slash, before anything in it. */
export async function walk(root: string, start: string, skip: (path: string) => boolean): Promise<Walked> {
  const walked: Walked = { files: [], repositories: [] };
  const visit = async (folder: string): Promise<void> => {
    for (const entry of await entriesIn(join(root, folder))) {
      const path = folder === '' ? entry.name : `${folder}/${entry.name}`;
      if (isInGit(entry.name)) walked.repositories.push(path);
      else if (entry.isDirectory()) {
        if (!skip(`${path}/`)) await visit(path);
      } else if ((entry.isFile() || entry.isSymbolicLink()) && !skip(path)) walked.files.push(path);
    }
  };
  await visit(start);
  return walked;
}

export function isAlwaysIgnored(path: string): boolean {
  return ALWAYS_IGNORED.some((name) => `/${path}/`.includes(`/${name}/`));
}

/**
 * The files and symlinks that a glob matches, whatever git ignores. `ALWAYS_IGNORED` counts only if named.
 * `prepare` is given each folder before it is entered, and each match.
 */
export async function filesMatching(
  root: string,
  glob: string,
  prepare: (path: string) => void = () => {},
): Promise<string[]> {
  const { base } = baseOf(glob);
  if (base.split('/').includes('..')) return [];
  let reached = '';
  for (const name of base.split('/').filter(Boolean)) {
    reached = join(reached, name);
    if (!hasNoLinkedParent(root, reached)) return [];
    prepare(reached);
  }
  const matches = matcher(glob);
  const found = lstatOrNull(join(root, base));
  if (!found?.isDirectory()) return found && matches(base) ? [base] : [];
  const { files } = await walk(root, base, (path) => {
    const skipped =
      (isAlwaysIgnored(path) && !isAlwaysIgnored(glob)) || !(path.endsWith('/') || matches(path));
    if (!skipped) prepare(path);
    return skipped;
  });
  return files;
}
