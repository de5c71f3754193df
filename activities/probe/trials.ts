import { documentFiller, generatedFiller } from '../../core/probe/filler.js';
import { buildTrial, grade } from '../../core/probe/trial.js';
import { readFiller } from '../../db/batch/probes.js';
import { readPending, type StoredRecord } from '../../db/batch/records.js';
import { encode } from '../../providers/index.js';
import type { Prompt } from '../../schema/calls/prompt.js';
import type { ProbePlan, Trial } from '../../schema/probe/plan.js';
import type { StintContext } from '../batch/task.js';
import { measureTokenRatio } from './token-ratio.js';

/** Runs the pending trials of a stint's range. Each is asked once: a retry would inflate the score. */
export async function runTrials(context: StintContext, plan: ProbePlan): Promise<void> {
  const { db, lease, brief, caller } = context;
  const filler =
    plan.filler === null ? generatedFiller : documentFiller(await readFiller(db, lease.jobId, plan.filler));
  const ratio = await measureTokenRatio(context, plan, filler);
  if (ratio === null) return;
  const setup = {
    brief,
    seed: plan.seed,
    filler,
    ratio,
    maxTokens: context.limits().maxTokens,
    encode: (prompt: Prompt) => encode(brief, prompt),
  };

  async function run({ index, key, fields }: StoredRecord): Promise<void> {
    const { puzzle, window } = buildTrial(setup, fields as Trial);
    await caller.ask(window, [index], (outcome) => {
      const output = grade(puzzle, outcome);
      return 'error' in output
        ? { finishes: [{ index, error: output.error }] }
        : { answers: [{ key, output }], finishes: [{ index, answeredBy: lease.jobId }] };
    });
  }

  // After an error, calls in flight are awaited and saved before the lease is released.
  const running = (await readPending(db, lease.jobId, lease.passId, lease)).map(run);
  await Promise.all(running.map((trial) => trial.catch(context.stop)));
  await Promise.all(running);
}
