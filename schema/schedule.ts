import type { ScheduleOptions } from '@temporalio/client';
import { jobQueue } from './queues.js';
import type { Reason } from './status.js';

/** A job has at most one schedule. Temporal names each run's workflow by this and the time. */
export function scheduleId(jobId: string): string {
  return `schedule-${jobId}`;
}

export function scheduleOptions(
  ledgerId: string,
  { jobId, cron, timeZone }: { jobId: string; cron: string; timeZone: string },
): ScheduleOptions {
  return {
    scheduleId: scheduleId(jobId),
    spec: { cronExpressions: [cron], timezone: timeZone },
    action: {
      type: 'startWorkflow',
      workflowType: 'scheduledRun',
      workflowId: scheduleId(jobId),
      args: [jobId],
      taskQueue: jobQueue(ledgerId),
    },
    // Of the runs that were missed while Temporal was down, the first starts and the rest overlap it.
    policies: { overlap: 'SKIP', catchupWindow: '365 days' },
  };
}

/** A schedule as Temporal last had it. A namespace gets a new id when its history starts afresh. */
export interface Timer {
  namespaceId: string;
  paused: boolean;
}

export interface ScheduleStatus {
  job: string;
  out: string;
  host: string;
  inputs: string[];
  /** The folder that relative inputs are in. */
  cwd: string;
  cron: string;
  timeZone: string;
  /** `waiting`: its host has no worker. `paused`: in Temporal. `missing`: Temporal does not have it. */
  state: 'active' | 'running' | 'waiting' | 'paused' | 'missing';
  nextRun: string | null;
  lastRun: { endedAt: string; failure: Reason | null } | null;
}

/** How a step of a scheduled run ended. The ledger has a failure's message, which may quote the input. */
export type RunStep =
  { kind: 'ok'; diskQueue: string } | { kind: 'failed'; code: string } | { kind: 'removed' };

export interface ScheduleActivities {
  /** Waits until the job is at rest. Fails if a person must act on it. */
  awaitTurn(jobId: string): Promise<RunStep>;
  /** The same after the input has been read, recording how the run ended. */
  awaitOutcome(jobId: string): Promise<RunStep>;
}

export interface ScheduleHostActivities {
  rereadInput(jobId: string): Promise<RunStep>;
}
