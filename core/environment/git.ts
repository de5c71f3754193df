/** Git in a person's repository. Snapshots have a repository of their own, and do not use this. */
import { execFile } from 'node:child_process';
import { usageError } from '../errors.js';
import { pickVariables } from './variables.js';

/** No hook or monitor of the repository runs, and its checkout's way of keeping an index does not apply. */
const SETTINGS = [
  'hooksPath=/dev/null',
  'fsmonitor=false',
  'sparseCheckout=false',
  'splitIndex=false',
  'fsync=committed',
];

interface Run {
  input?: string;
  env?: NodeJS.ProcessEnv;
  /** Exit code 1 is an answer, such as "no such branch", and not a failure. */
  mayDecline?: boolean;
}

/** Returns its output, without the last line break. The caller's own GIT_* variables are left out. */
export function runGit(
  cwd: string,
  args: string[],
  { input = '', env, mayDecline }: Run = {},
): Promise<string> {
  const options = {
    cwd,
    maxBuffer: 2 ** 30,
    env: { ...pickVariables(process.env, ['PATH', 'HOME', 'XDG_CONFIG_HOME']), ...env },
  };
  return new Promise((resolve, reject) => {
    const settings = SETTINGS.flatMap((setting) => ['-c', `core.${setting}`]);
    const child = execFile('git', [...settings, ...args], options, (error, stdout, stderr) => {
      if (error === null || (mayDecline && error.code === 1)) return resolve(stdout.replace(/\n$/, ''));
      const message = `git ${args.find((word) => !word.startsWith('-'))} failed in ${cwd}: ${stderr.trim() || error.message}`;
      reject(
        usageError(
          'git-failed',
          message,
          'Check that git is installed and the repository is whole, and try again.',
        ),
      );
    });
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** Null if there is no such branch. */
export async function tipOf(top: string, branch: string): Promise<string | null> {
  return (
    (await runGit(top, ['rev-parse', '-q', '--verify', `refs/heads/${branch}`], { mayDecline: true })) || null
  );
}

/** Moving a branch that is checked out would make that checkout seem to undo the new commits. */
export async function requireNotCheckedOut(top: string, branch: string): Promise<void> {
  if (
    !(await runGit(top, ['worktree', 'list', '--porcelain']))
      .split('\n')
      .includes(`branch refs/heads/${branch}`)
  )
    return;
  throw usageError(
    'branch-checked-out',
    `The branch ${branch} is checked out, so Stint cannot add commits to it.`,
    'Switch that checkout to another branch, and go on. To look at the work meanwhile, use `git switch --detach`.',
  );
}

/** Git keeps branches as files, so `fix` and `fix/tests` cannot both exist. */
export async function requireNoNameClash(top: string, branch: string): Promise<void> {
  const listed = await runGit(top, [
    'for-each-ref',
    '--format=%(refname:lstrip=2)',
    `refs/heads/${branch.split('/')[0]}`,
  ]);
  const other = listed
    .split('\n')
    .find((name) => name.startsWith(`${branch}/`) || branch.startsWith(`${name}/`));
  if (other !== undefined)
    throw usageError(
      'branch-exists',
      `Git cannot have the branch ${branch} beside ${other}.`,
      'Rename that one, or choose another name.',
    );
}
