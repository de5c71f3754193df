import {
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  continueAsNew,
  proxyActivities,
  TimeoutFailure,
} from '@temporalio/workflow';
import type { RunStep, ScheduleActivities, ScheduleHostActivities } from '../schema/jobs/schedule.js';

/** These activities are idempotent, so Temporal may retry them. */
const RETRIED: ActivityOptions = {
  startToCloseTimeout: '7 days',
  heartbeatTimeout: '30 seconds',
  retry: { maximumInterval: '30 seconds' },
};

/** One run of a schedule. It lasts until the job stops, so that Temporal starts no other meanwhile. */
export async function scheduledRun(jobId: string): Promise<void> {
  const onAnyWorker = (summary: string): ScheduleActivities => proxyActivities({ ...RETRIED, summary });
  let step: RunStep = await onAnyWorker('wait for the job to stop').awaitTurn(jobId);
  if (step.kind === 'ok') step = await rereadOn(step.diskQueue, jobId);
  if (step.kind === 'ok') step = await onAnyWorker('follow the job').awaitOutcome(jobId);
  if (step.kind !== 'failed') return;
  throw ApplicationFailure.nonRetryable(
    `The scheduled run of job ${jobId} failed (${step.code}). \`stint schedule list\` says why, and what to do.`,
    step.code,
  );
}

async function rereadOn(taskQueue: string, jobId: string): Promise<RunStep> {
  const options = {
    taskQueue,
    summary: "read the input on the folder's host",
    scheduleToStartTimeout: 600_000,
  };
  try {
    return await proxyActivities<ScheduleHostActivities>({ ...RETRIED, ...options }).rereadInput(jobId);
  } catch (error) {
    if (!(error instanceof ActivityFailure && error.cause instanceof TimeoutFailure)) throw error;
    // The host is offline. Keep waiting, but read the ledger again in case the folder has moved.
    return continueAsNew<typeof scheduledRun>(jobId);
  }
}
