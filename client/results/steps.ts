import { usageError } from '../../core/errors.js';
import { requireStepName } from '../../core/steps/compile.js';
import type { Pass, Revision } from '../../db/batch/passes.js';
import { resultsPass } from '../../db/batch/passes.js';

/** The pass of a step that a caller has named. Without a name it is the one whose lines are the job's results. */
export function stepPass(revision: Revision, name: string | undefined): Pass {
  const { steps, passes, jobId } = revision;
  requireStepName(name, steps);
  const pass = name === undefined ? resultsPass(revision) : passes.find((each) => each.name === name);
  if (pass !== undefined) return pass;
  throw usageError(
    'step-not-started',
    `The step ${name ?? steps.at(-1)?.name} has no rows yet, since the step before it is unfinished.`,
    `\`stint status ${jobId}\` shows how far the job has got, and --step names an earlier step.`,
  );
}
