import { sleep } from '@temporalio/workflow';
import type { Tending } from '../schema/steps.js';
import { along, onAnyWorker, onHost } from './activities.js';

/** One visit to the provider. The wait before the next is a timer, so no worker is held meanwhile. */
export async function tend(jobId: string, tending: Tending): Promise<'done'> {
  const { epoch, passId, diskQueue } = tending;
  const turn = { jobId, epoch };
  const { moved, seconds } = await onAnyWorker('shipments', along(tending)).tendShipments({
    ...turn,
    passId,
  });
  if (moved && diskQueue !== null) {
    await onHost(diskQueue, 'publish').publish(turn);
    await onHost(diskQueue, 'incremental checkpoint').checkIncrement(turn);
  }
  if (seconds > 0) await sleep(Math.round(seconds * 1000));
  return 'done';
}
