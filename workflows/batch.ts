import {
  ActivityFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  isCancellation,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { WAKE_SIGNAL } from '../schema/queues.js';
import { onAnyWorker, onHost } from './activities.js';
import { runRound } from './round.js';
import { tend } from './shipments.js';

type Ending = 'done' | 'interrupted' | 'failed' | 'end';

/**
 * A batch job. The workflow remembers nothing that matters: it asks the ledger for the next step and takes
 * it, so it can be lost, reset or terminated and started again.
 */
export async function batch(jobId: string, afterInterruption = true): Promise<void> {
  let woken = false;
  setHandler(defineSignal(WAKE_SIGNAL), () => {
    woken = true;
  });

  let interrupted = afterInterruption;
  let failures = 0;
  while (!workflowInfo().continueAsNewSuggested) {
    woken = false;
    const scope = new CancellationScope();
    const ending = await scope.run(() =>
      Promise.race([
        takeStep(jobId, interrupted, failures),
        condition(() => woken).then((): Ending => 'interrupted'),
      ]),
    );
    scope.cancel();
    if (ending === 'end' && !woken) return;
    interrupted = woken || ending !== 'done';
    // A lasting fault recurs a few good steps later, so the count fades instead of resetting.
    failures = ending === 'failed' ? failures + 1 : Math.max(0, failures - 0.25);
  }
  await continueAsNew<typeof batch>(jobId, interrupted);
}

async function takeStep(jobId: string, interrupted: boolean, failures: number): Promise<Ending> {
  try {
    const step = await onAnyWorker('read the ledger').nextStep(jobId, interrupted);
    switch (step.kind) {
      case 'end':
        return 'end';
      case 'wait':
        await (step.seconds === null ? condition(() => false) : sleep(step.seconds * 1000));
        return 'done';
      case 'folder':
        await onHost(step.diskQueue, step.task)[step.task]({ jobId, epoch: step.epoch });
        return 'done';
      case 'shipments':
        return await tend(jobId, step);
      case 'stints':
        return await runRound(jobId, step);
    }
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    if (failures >= 1) await sleep(Math.min(30_000, 250 * 2 ** failures));
    return 'failed';
  }
}
