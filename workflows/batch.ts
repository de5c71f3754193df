import type { FolderTask, Verdict } from '../schema/steps.js';
import { afterCheckpoint, onAnyWorker, onHost } from './activities.js';
import { runRound } from './round.js';
import { tend } from './shipments.js';
import { type Ending, takeSteps, wait } from './steps.js';

const LABELS: Record<FolderTask, string> = {
  rewrite: 'write the files from the ledger',
  checkpoint: 'compare the files with the ledger',
  finish: 'last checkpoint',
  settle: 'come to rest',
};

/** A batch job. */
export function batch(jobId: string, afterInterruption = true): Promise<string> {
  let verdict: Verdict | undefined;
  async function take(interrupted: boolean): Promise<Ending> {
    const { nextStep } = onAnyWorker(afterCheckpoint(verdict));
    verdict = undefined;
    const step = await nextStep(jobId, interrupted);
    switch (step.kind) {
      case 'end':
        return 'end';
      case 'wait':
        return wait(step.seconds);
      case 'folder':
        verdict = await onHost(step.diskQueue, LABELS[step.task])[step.task]({
          jobId,
          epoch: step.epoch,
        });
        return 'done';
      case 'shipments':
        return tend(jobId, step);
      case 'stints':
        return runRound(jobId, step);
    }
  }
  return takeSteps({ jobId, type: 'batch', take, afterInterruption });
}
