import { nameOfCheck } from '../../../../core/agent/plan.js';
import type { Check } from '../../../../schema/agent/checks.js';
import { matcher } from '../globs.js';
import { fillCommand, fillGlob, fillText, missingFields } from '../item.js';
import { outcomeOf, Refusal, refused } from '../output/outcome.js';
import { locate } from '../paths.js';
import { protectionsOf, withTarget } from '../rules/protections.js';
import { runCommand } from '../sandbox/command.js';
import { redact } from '../secrets/redact.js';
import { cover } from '../snapshots/coverage.js';
import { listChanges } from '../snapshots/snapshot.js';
import { existingFile } from '../tools/reading.js';
import type { CheckResult, Outcome, Policy, Workspace } from '../types.js';
import { filesMatching } from '../walk.js';
import { miscopiedIn } from './copied.js';
import { runCustomCheck } from './custom.js';
import { dependenciesOf } from './dependencies.js';
import { textAt } from './documents.js';
import { blanksIn } from './filled.js';

/** A file larger than this is not read to see whether it holds only white space. */
const SURELY_FILLED_BYTES = 4096;

export async function runChecks(
  workspace: Workspace,
  policy: Policy,
  signal?: AbortSignal,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const check of policy.checks) {
    signal?.throwIfAborted();
    const name = fillText(nameOfCheck(check), policy.item);
    const outcome = await runCheck(workspace, policy, check, signal).catch((error: unknown) => {
      const failure = refused('', error);
      if (failure === null) throw error;
      return failure;
    });
    results.push({
      name,
      passed: outcome.failure === null,
      outcome: outcomeOf(`check ${name}`, await redact(workspace, outcome.output), outcome.failure),
    });
  }
  return results;
}

async function runCheck(
  workspace: Workspace,
  policy: Policy,
  check: Check,
  signal?: AbortSignal,
): Promise<Outcome> {
  const [missing] = missingFields(JSON.stringify(check), policy.item);
  if (missing !== undefined)
    throw new Refusal('bad-check', `The check uses ${missing}, which has no value here.`);
  await requireUnedited(workspace, policy, check);
  if ('use' in check) return runCustomCheck(workspace, policy, check.use, signal);
  if ('run' in check) {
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
  const problems = await problemsOf(workspace.root, check, policy);
  const output = problems.map((problem) => `Error: ${problem}`).join('\n');
  return outcomeOf('', output, problems.length === 0 ? null : { class: 'unmet', retry: 'no' });
}

/** The last line of defence: whoever changed a check's own files, and however, its verdict is worthless. */
async function requireUnedited(workspace: Workspace, policy: Policy, check: Check): Promise<void> {
  const globs = (await dependenciesOf(workspace, check, policy)).flatMap((glob) =>
    withTarget(workspace.root, glob),
  );
  if (globs.length === 0) return;
  await cover(
    workspace,
    (await Promise.all(globs.map((glob) => filesMatching(workspace.root, glob)))).flat(),
  );
  const matchers = globs.map(matcher);
  const edited = (await listChanges(workspace, policy.baseline)).filter(({ path }) =>
    matchers.some((matches) => matches(path)),
  );
  if (edited.length === 0) return;
  const lines = edited.map(({ path, kind }) => `Error: ${path} was ${kind}, and this check depends on it.`);
  throw new Refusal('check-edited', [...lines, 'The check cannot pass until that is undone.'].join('\n'));
}

async function problemsOf(
  root: string,
  check: Exclude<Check, { run: string } | { use: string }>,
  { item }: Policy,
): Promise<string[]> {
  if ('copied' in check) return miscopiedIn(root, check, item);
  const problems: string[] = [];
  for (const glob of 'exists' in check ? check.exists : check.filled) {
    const paths = await filesMatching(root, fillGlob(glob, item));
    if (paths.length === 0) problems.push(`${fillText(glob, item)} does not exist.`);
    for (const path of paths) {
      if ('filled' in check) problems.push(...blanksIn(path, await textAt(root, path), check));
      else if (await isEmpty(root, path)) problems.push(`${path} is empty.`);
    }
  }
  return problems;
}

async function isEmpty(root: string, path: string): Promise<boolean> {
  return (
    existingFile(locate(root, path)).size <= SURELY_FILLED_BYTES && (await textAt(root, path)).trim() === ''
  );
}
