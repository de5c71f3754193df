import type { ScheduleOptions } from '@temporalio/client';
import { jobQueue } from './queues.js';

/** A job has at most one schedule. Each run's workflow id is this id plus a timestamp. */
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
    // Of the runs that were missed while Temporal was down, the first starts and the rest are skipped as overlaps.
    policies: { overlap: 'SKIP', catchupWindow: '365 days' },
  };
}
