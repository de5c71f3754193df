import { continueAsNew } from '@temporalio/workflow';
import { onAnyWorker, onHost } from './activities.js';
import { runRound } from './round.js';
import { tend } from './shipments.js';
import { type Ending, takeSteps, wait } from './steps.js';

/** A batch job. */
export async function batch(jobId: string, afterInterruption = true): Promise<void> {
  const interrupted = await takeSteps((cutShort) => takeStep(jobId, cutShort), afterInterruption);
  if (interrupted !== null) await continueAsNew<typeof batch>(jobId, interrupted);
}

async function takeStep(jobId: string, interrupted: boolean): Promise<Ending> {
  const step = await onAnyWorker('read the ledger').nextStep(jobId, interrupted);
  switch (step.kind) {
    case 'end':
      return 'end';
    case 'wait':
      await wait(step.seconds);
      return 'done';
    case 'folder':
      await onHost(step.diskQueue, step.task)[step.task]({ jobId, epoch: step.epoch });
      return 'done';
    case 'shipments':
      return tend(jobId, step);
    case 'stints':
      return runRound(jobId, step);
  }
}
