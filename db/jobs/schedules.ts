import { eq, getTableColumns, inArray, sql } from 'drizzle-orm';
import type { Timer } from '../../schema/jobs/schedule.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { Db } from '../postgres/query.js';
import { jobs } from '../tables/jobs.js';
import { schedules } from '../tables/schedules.js';

export type Schedule = typeof schedules.$inferSelect & { out: string; host: string };

/** All of them, or that of one job. */
export function readSchedules(db: Db, jobId?: string): Promise<Schedule[]> {
  return db
    .select({ ...getTableColumns(schedules), out: jobs.out, host: jobs.host })
    .from(schedules)
    .innerJoin(jobs, eq(jobs.id, schedules.jobId))
    .where(jobId === undefined ? undefined : eq(schedules.jobId, jobId))
    .orderBy(jobs.host, jobs.out);
}

export async function saveSchedule(db: Db, schedule: typeof schedules.$inferInsert): Promise<void> {
  await db.insert(schedules).values(schedule).onConflictDoUpdate({ target: schedules.jobId, set: schedule });
}

export async function deleteSchedule(db: Db, jobId: string): Promise<boolean> {
  return (await db.delete(schedules).where(eq(schedules.jobId, jobId))).rowCount === 1;
}

export async function recordRun(db: Db, jobId: string, failure: Reason | null): Promise<void> {
  await db.update(schedules).set({ ranAt: sql`now()`, failure }).where(eq(schedules.jobId, jobId));
}

export async function recordTimer(db: Db, jobId: string, timer: Timer): Promise<void> {
  await db.update(schedules).set({ timer }).where(eq(schedules.jobId, jobId));
}

export async function anyScheduleOn(db: Db, host: string): Promise<boolean> {
  const ofHost = db.select({ id: jobs.id }).from(jobs).where(eq(jobs.host, host));
  return (await db.$count(schedules, inArray(schedules.jobId, ofHost))) > 0;
}
