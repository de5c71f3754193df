import { ActivityCancellationType, type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { Route } from '../schema/jobs/custom.js';
import type { AgentActivities, WorkspaceActivities } from '../schema/temporal/agent.js';
import type { DiskActivities, LedgerActivities, Verdict } from '../schema/temporal/batch.js';

/**
 * An activity is lost when its heartbeats stop, and is never retried blindly: the workflow goes back to the
 * ledger. Nor is one cancelled: it winds down when the ledger says so, keeping the answers in flight.
 */
const ONCE: ActivityOptions = {
  startToCloseTimeout: '7 days',
  heartbeatTimeout: '6 seconds',
  retry: { maximumAttempts: 1 },
  cancellationType: ActivityCancellationType.ABANDON,
};

/** Workers with custom code may all leave, so a step that none takes goes back to the ledger for another route. */
export function routedTo({ customQueue }: Route): ActivityOptions {
  return customQueue === undefined ? {} : { taskQueue: customQueue, scheduleToStartTimeout: '6 seconds' };
}

export function onAnyWorker(
  summary: string,
  options: ActivityOptions = {},
): LedgerActivities & AgentActivities {
  return proxyActivities<LedgerActivities & AgentActivities>({ ...ONCE, summary, ...options });
}

export function onHost(
  taskQueue: string,
  summary: string,
  options: ActivityOptions = {},
): DiskActivities & WorkspaceActivities {
  return proxyActivities<DiskActivities & WorkspaceActivities>({ ...ONCE, taskQueue, summary, ...options });
}

/** A label is fixed when its activity starts, so a checkpoint's verdict goes on the one that follows. */
export function afterCheckpoint(verdict: Verdict | undefined): string {
  return verdict ? `checkpoint: ${verdict}` : 'read the ledger';
}
