import { sleep } from '@temporalio/workflow';
import type { ShipmentPoll } from '../schema/temporal/batch.js';
import { onAnyWorker, onHost, routedTo } from './activities.js';

/** Polls the provider once. The wait before the next poll is a workflow timer, so it occupies no worker. */
export async function pollProvider(jobId: string, poll: ShipmentPoll): Promise<'done'> {
  const { epoch, passId, diskQueue } = poll;
  const order = { jobId, epoch };
  const { moved, seconds } = await onAnyWorker('shipments', routedTo(poll)).pollShipments({
    ...order,
    passId,
  });
  if (moved && diskQueue !== null) {
    await onHost(diskQueue, 'publish').publish(order);
    await onHost(diskQueue, 'incremental checkpoint').checkIncrement(order);
  }
  if (seconds > 0) await sleep(Math.round(seconds * 1000));
  return 'done';
}
