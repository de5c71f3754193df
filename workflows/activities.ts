import { ActivityCancellationType, type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { Route } from '../schema/jobs/custom.js';
import type { AgentActivities, WorkspaceActivities } from '../schema/temporal/agent.js';
import type { DiskActivities, LedgerActivities, Verdict } from '../schema/temporal/batch.js';

/**
 * Temporal never retries these activities: when heartbeats stop, the workflow reads the ledger to decide what is next.
 * It never cancels them either: an activity stops when the ledger tells it to, after saving the answers in flight.
 */
const NO_RETRY: ActivityOptions = {
  startToCloseTimeout: '7 days',
  heartbeatTimeout: '6 seconds',
  retry: { maximumAttempts: 1 },
  cancellationType: ActivityCancellationType.ABANDON,
};

/**
 * For the activities that fill a running job's time, since Temporal Cloud bills each heartbeat. A dead worker is still
 * noticed within seconds, by its leases in the ledger.
 */
export const FEW_HEARTBEATS: ActivityOptions = { heartbeatTimeout: '30 seconds' };

/** Every worker on such a queue may have stopped. After the timeout the workflow asks the ledger for another. */
export function onQueue(taskQueue: string | null): ActivityOptions {
  return taskQueue === null ? {} : { taskQueue, scheduleToStartTimeout: '6 seconds' };
}

export function routedTo({ customQueue }: Route): ActivityOptions {
  return onQueue(customQueue ?? null);
}

export function onAnyWorker(
  summary: string,
  options: ActivityOptions = {},
): LedgerActivities & AgentActivities {
  return proxyActivities<LedgerActivities & AgentActivities>({ ...NO_RETRY, summary, ...options });
}

export function onHost(
  taskQueue: string,
  summary: string,
  options: ActivityOptions = {},
): DiskActivities & WorkspaceActivities {
  return proxyActivities<DiskActivities & WorkspaceActivities>({
    ...NO_RETRY,
    taskQueue,
    summary,
    ...options,
  });
}

/** A label is fixed when its activity starts, so a checkpoint's verdict is shown in the label of the next activity. */
export function afterCheckpoint(verdict: Verdict | undefined): string {
  return verdict ? `checkpoint: ${verdict}` : 'read the ledger';
}
