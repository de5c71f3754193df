import { ParentClosePolicy, startChild, workflowInfo } from '@temporalio/workflow';
import type { FleetRound } from '../schema/temporal/batch.js';
import { onAnyWorker, onHost } from './activities.js';

/** Starts the agents that the ledger has made ready as child workflows, and publishes the rows that have ended. */
export async function runFleetRound(jobId: string, { epoch, diskQueue }: FleetRound): Promise<'done'> {
  const order = { jobId, epoch };
  const { started, finished } = await onAnyWorker('agents').tendFleet(order);
  const { memo, taskTimeoutMs } = workflowInfo();
  const starts = started.map(({ jobId: agentId, workflowId }) =>
    startChild('agent', {
      workflowId,
      args: [agentId, false],
      memo,
      workflowTaskTimeout: taskTimeoutMs,
      // This workflow is disposable. The ledger says when its agents stop.
      parentClosePolicy: ParentClosePolicy.ABANDON,
      cancellationType: 'ABANDON',
      // An agent that has a workflow already needs none, and the sweeper starts any that is missed.
    }).catch(() => {}),
  );
  await Promise.all(starts);
  if (finished > 0 && diskQueue !== null) {
    await onHost(diskQueue, 'publish').publish(order);
    await onHost(diskQueue, 'incremental checkpoint').checkIncrement(order);
  }
  return 'done';
}
