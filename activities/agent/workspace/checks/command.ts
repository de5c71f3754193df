import { fillCommand } from '../item.js';
import { protectionsOf } from '../rules/protections.js';
import { runCommand } from '../sandbox/command.js';
import type { Outcome } from '../types.js';
import type { CheckContext, CheckOf } from './check.js';

export async function checkCommand(
  check: CheckOf<'run'>,
  { workspace, policy, signal }: CheckContext,
): Promise<Outcome> {
  const { command, env } = fillCommand(check.run, policy.item);
  return runCommand(workspace, {
    tried: check.run,
    script: command,
    env,
    seconds: check.timeout ?? workspace.sandbox.timeout,
    network: workspace.sandbox.network === true,
    // The command is the job's own, and may install or generate packages.
    protections: (await protectionsOf(workspace, policy)).filter(({ kind }) => kind !== 'packages'),
    secrets: 'readable',
    signal,
  });
}
