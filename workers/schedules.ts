import { type Client, ScheduleAlreadyRunning, ScheduleNotFoundError } from '@temporalio/client';
import { scheduleId, scheduleOptions } from '../core/temporal/schedules.js';
import { readSchedules, recordTimer } from '../db/jobs/schedules.js';
import type { Ledger } from '../db/postgres/query.js';

/**
 * Gives a new Temporal the schedules of this host that the last one had. One that a person paused or deleted
 * there must not start to spend again, so that is noted here for as long as Temporal can say it.
 */
export async function keepSchedules(ledger: Ledger, temporal: Client, host: string): Promise<void> {
  const schedules = (await readSchedules(ledger.db)).filter((schedule) => schedule.host === host);
  if (schedules.length === 0) return;
  await temporal.withDeadline(Date.now() + 10_000, async () => {
    const { namespace } = temporal.options;
    const { namespaceInfo } = await temporal.workflowService.describeNamespace({ namespace });
    const namespaceId = namespaceInfo?.id ?? '';
    for (const schedule of schedules) {
      const { jobId, timer } = schedule;
      let paused = await isPaused(temporal, jobId);
      if (paused === null && timer?.namespaceId !== namespaceId) {
        paused = timer?.paused ?? true;
        await temporal.schedule
          .create({ ...scheduleOptions(ledger.id, schedule), state: { paused } })
          .catch((error) => error instanceof ScheduleAlreadyRunning || Promise.reject(error));
      }
      const seen = { namespaceId, paused: paused ?? true };
      if (seen.namespaceId !== timer?.namespaceId || seen.paused !== timer.paused)
        await recordTimer(ledger.db, jobId, seen);
    }
  });
}

/** Null if Temporal does not have it. */
function isPaused(temporal: Client, jobId: string): Promise<boolean | null> {
  return temporal.schedule
    .getHandle(scheduleId(jobId))
    .describe()
    .then(
      ({ state }) => state.paused,
      (error) => (error instanceof ScheduleNotFoundError ? null : Promise.reject(error)),
    );
}
