import { nameOfCheck } from '../../../../core/agent/plan.js';
import type { Check } from '../../../../schema/agent/checks.js';
import { matcher } from '../globs.js';
import { fillText, missingFields } from '../item.js';
import { outcomeOf, Refusal, refusedOrThrow } from '../output/outcome.js';
import { withLinkTarget } from '../rules/protections.js';
import { redact } from '../secrets/redact.js';
import { cover } from '../snapshots/coverage.js';
import { listChanges } from '../snapshots/snapshot.js';
import type { CheckResult, Outcome, Policy, Workspace } from '../types.js';
import { filesMatching } from '../walk.js';
import type { CheckContext, CheckOf } from './check.js';
import { checkCommand } from './command.js';
import { checkCopied } from './copied.js';
import { checkCustom } from './custom.js';
import { dependenciesOf } from './dependencies.js';
import { checkExists } from './exists.js';
import { checkFilled } from './filled.js';

/** One entry for each member of `checkSchema`. A member without one is a compile error in `runChecks`. */
const CHECKS = {
  run: checkCommand,
  exists: checkExists,
  filled: checkFilled,
  copied: checkCopied,
  use: checkCustom,
};
type Kind = keyof typeof CHECKS;
type KnownCheck = { [Each in Kind]: CheckOf<Each> }[Kind];

export async function runChecks(
  workspace: Workspace,
  policy: Policy,
  signal?: AbortSignal,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const check of policy.checks) {
    signal?.throwIfAborted();
    const name = fillText(nameOfCheck(check), policy.item);
    const outcome = await runCheck(check, { workspace, policy, signal }).catch((error: unknown) =>
      refusedOrThrow('', error),
    );
    results.push({
      name,
      passed: outcome.failure === null,
      outcome: outcomeOf(`check ${name}`, await redact(workspace, outcome.output), outcome.failure),
    });
  }
  return results;
}

async function runCheck(check: KnownCheck, context: CheckContext): Promise<Outcome> {
  const { workspace, policy } = context;
  const [missing] = missingFields(JSON.stringify(check), policy.item);
  if (missing !== undefined)
    throw new Refusal('bad-check', `The check uses ${missing}, which has no value here.`);
  await requireUnedited(workspace, policy, check);
  const kind = Object.keys(CHECKS).find((key) => key in check) as Kind;
  // The compiler cannot see that `kind` and `check` belong together.
  return CHECKS[kind](check as never, context);
}

/** A check fails if its own files have changed, whoever changed them, because its result would mean nothing. */
async function requireUnedited(workspace: Workspace, policy: Policy, check: Check): Promise<void> {
  const globs = (await dependenciesOf(workspace, check, policy)).flatMap((glob) =>
    withLinkTarget(workspace.root, glob),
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
