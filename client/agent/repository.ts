/** What a submission needs to know of the git repository that its branches will be in. */

import { resolve } from 'node:path';
import { branchName } from '../../core/agent/branch-name.js';
import { runGit } from '../../core/environment/git.js';
import { messageOf, usageError } from '../../core/errors.js';
import { clip } from '../../core/text/clip.js';
import { counted } from '../../core/text/counts.js';
import type { Repository } from '../../schema/agent/branch.js';
import { canonical } from '../jobs/folders.js';

/** Also warns of changes that the branches will lack. */
export async function repositoryOf(folder: string): Promise<{ repository: Repository; warnings: string[] }> {
  const asked = ['rev-parse', '--show-toplevel', '--git-path', 'objects', 'HEAD^{commit}'];
  const found = await runGit(folder, asked).catch((cause: unknown) => {
    throw usageError(
      'no-repository',
      `Work on a branch needs a git repository with a commit, and ${folder} is not in one. ${messageOf(cause).split('\n')[0]}`,
      'Name the repository with --workspace, or make one with `git init` and `git commit`.',
    );
  });
  const [top = '', objects = '', head = ''] = found.split('\n');
  const changed = (
    await runGit(folder, ['--no-optional-locks', 'status', '--porcelain', '--untracked-files=normal', '.'])
  )
    .split('\n')
    .filter((line) => line !== '' && !/^\?\? (.*\/)?((AGENTS|CLAUDE)\.md|\.(claude|agents)\/.*)$/.test(line));
  return {
    repository: { top: canonical(top), objects: canonical(resolve(folder, objects)), head },
    warnings:
      changed.length === 0
        ? []
        : [
            `Work starts from the last commit, without your uncommitted changes to ${counted(changed.length, 'file')}: ${clip(changed.map((line) => line.slice(3)).join(', '), 200)}`,
          ],
  };
}

export function requireBranchName(name: string): string {
  if (name !== '' && branchName(name) === name) return name;
  throw usageError(
    'bad-branch',
    `${JSON.stringify(name)} cannot name a branch.`,
    `Try ${branchName(name) || 'fix/tests'}.`,
  );
}
