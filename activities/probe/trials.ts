import { readFiller } from '../../db/probes.js';
import { readPending, type StoredRecord } from '../../db/records.js';
import type { ProbePlan, Trial } from '../../schema/probe/plan.js';
import type { Bench } from '../batch/task.js';
import { documentFiller, generatedFiller } from './filler.js';
import { readGauge } from './gauge.js';
import { grade, setTrial } from './trial.js';

/** Runs the pending trials of a stint's range. Each is asked once: a second try would be a second chance. */
export async function runTrials(bench: Bench, plan: ProbePlan): Promise<void> {
  const { db, lease, brief, caller } = bench;
  const filler =
    plan.filler === null ? generatedFiller : documentFiller(await readFiller(db, lease.jobId, plan.filler));
  const gauge = await readGauge(bench, plan, filler);
  if (gauge === null) return;
  const rig = { brief, seed: plan.seed, filler, gauge, maxTokens: bench.limits().maxTokens };

  async function run({ index, key, fields }: StoredRecord): Promise<void> {
    const { puzzle, window } = setTrial(rig, fields as Trial);
    await caller.ask(window, [index], (outcome) => {
      const output = grade(puzzle, outcome);
      return 'error' in output
        ? { finishes: [{ index, error: output.error }] }
        : { answers: [{ key, output }], finishes: [{ index, answeredBy: lease.jobId }] };
    });
  }

  // After a fault the calls in flight still land, before the lease is released.
  const running = (await readPending(db, lease.jobId, lease.passId, lease)).map(run);
  await Promise.all(running.map((trial) => trial.catch(bench.stop)));
  await Promise.all(running);
}
