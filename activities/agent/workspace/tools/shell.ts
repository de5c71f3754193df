/** The `shell` tool. Each command is a new process, so what should last for a stint is kept in files. */

import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTree } from '../atomic.js';
import { protectionsOf } from '../rules/protections.js';
import { runCommand } from '../sandbox/command.js';
import { isTestCommand } from '../secrets/commands.js';
import type { Folders, Outcome, Policy, Workspace } from '../types.js';
import type { Input } from './definitions.js';

/** The folder is noted from inside the sandbox, so that the worker never reads a file that a command could replace. */
const IN_LAST_FOLDER = `stint_root=$PWD
cd "$(cat "$TMPDIR/.stint-folder" 2>/dev/null)" 2>/dev/null
trap 'pwd >"$TMPDIR/.stint-folder"; [ "$PWD" = "$stint_root" ] || printf "\\n[working folder: %s]" "\${PWD#"$stint_root"/}"' EXIT
eval "$1"`.replaceAll('\n', '; ');

/** These exit with 1 to say that nothing matched, or that files differ. */
const ENDS_IN_COMPARISON =
  /(^|[|;&\n])\s*((git |[ef])?grep|rg|diff|cmp)\s("(\\.|[^"\\])*"|'[^']*'|\\.|\d>&\d|[^|;&\n"'\\])*$/;

export async function shell(
  workspace: Workspace,
  policy: Policy,
  { command, timeout }: Input<'shell'>,
  signal?: AbortSignal,
): Promise<Outcome> {
  const { sandbox } = workspace;
  const temporary = temporaryFolderOf(workspace);
  await mkdir(temporary, { recursive: true });
  const outcome = await runCommand(workspace, {
    tried: `shell ${command}`,
    script: IN_LAST_FOLDER,
    argument: command,
    temporary,
    seconds: Math.min(timeout ?? sandbox.timeout, sandbox.timeout),
    network: sandbox.network === true,
    protections: await protectionsOf(workspace, policy),
    secrets: isTestCommand(command, policy.checks) ? 'readable' : 'masked',
    signal,
  });
  if (outcome.failure?.class !== 'exit 1' || !ENDS_IN_COMPARISON.test(command.trim())) return outcome;
  // An earlier part of the command may be what failed, so the status is still shown.
  const output = outcome.output.trim() === '' ? '[no match]' : `${outcome.output.trimEnd()}\n[exit 1]`;
  return { ...outcome, output, failure: null };
}

function temporaryFolderOf({ state }: Pick<Folders, 'state'>): string {
  return join(state, 'tmp');
}

/** Empties /tmp, which also takes the shell back to the workspace's root. */
export async function resetShell(folders: Pick<Folders, 'state'>): Promise<void> {
  await removeTree(temporaryFolderOf(folders));
}
