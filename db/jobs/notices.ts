import { and, eq, or, type SQL, sql } from 'drizzle-orm';
import type { Db } from '../postgres/query.js';
import { jobs } from '../tables/jobs.js';
import { type FailedRun, notices } from '../tables/notices.js';
import type { Job } from './jobs.js';
import { isNotPreview } from './jobs.js';

export type Notice = typeof notices.$inferSelect;

const FAILED_RUN_EPOCH = -1;

/** A host's jobs that have `notify` set and an unsent notice, about a stop or a failed scheduled run. */
export async function jobsWithUnsentNotices(db: Db, host: string): Promise<Job[]> {
  const stopped = sql`(${jobs.settled} and (${jobs.halted} or ${jobs.runState} in ('complete', 'failed', 'cancelled')
      or (${jobs.runState} = 'paused' and ${jobs.reason} is not null))
    or (${jobs.runState} = 'waiting' and ${jobs.reason} like '{"code":"missing-key"%'))`;
  const untold = sql`not exists (
    select from stint.notices where job_id = "jobs".id and epoch = "jobs".epoch and "over")`;
  const hasFailedRun = sql`${jobs.id} in (select job_id from stint.notices where failed_run is not null)`;
  const wanted = sql`${isNotPreview} and ${jobs.options} like '%"notify":{%'`;
  const found = await db
    .select()
    .from(jobs)
    .where(and(eq(jobs.host, host), wanted, or(and(stopped, untold), hasFailedRun)));
  return found.filter((job) => job.options.notify !== undefined);
}

export async function queueFailedRun(db: Db, jobId: string, failedRun: FailedRun): Promise<void> {
  const due = { epoch: FAILED_RUN_EPOCH, tries: 0, dueAt: sql`now()`, over: false, failedRun };
  await db
    .insert(notices)
    .values({ jobId, ...due })
    .onConflictDoUpdate({ target: notices.jobId, set: due });
}

function after(seconds: number): SQL {
  return sql`now() + make_interval(secs => ${seconds})`;
}

/** Claims the next delivery attempt, and blocks other workers for `seconds`. Undefined if none is due. */
export async function claimNotice(db: Db, job: Job, seconds: number): Promise<Notice | undefined> {
  const dueAt = after(seconds);
  const epoch = sql`(case when ${notices.failedRun} is null then ${job.epoch} else ${notices.epoch} end)`;
  const isSame = sql`${notices.epoch} = ${epoch}`;
  const [claimed] = await db
    .insert(notices)
    .values({ jobId: job.id, epoch: job.epoch, tries: 1, dueAt })
    .onConflictDoUpdate({
      target: notices.jobId,
      set: {
        epoch,
        dueAt,
        over: false,
        tries: sql`case when ${isSame} then ${notices.tries} + 1 else 1 end`,
      },
      setWhere: sql`${notices.epoch} < ${epoch} or (${isSame} and not ${notices.over} and ${notices.dueAt} <= now())`,
    })
    .returning();
  return claimed;
}

export async function postponeNotice(db: Db, notice: Notice, seconds: number): Promise<void> {
  await db
    .update(notices)
    .set({ dueAt: after(seconds) })
    .where(isCurrent(notice));
}

/** Call when a notice has been delivered or abandoned, or would repeat the last one. */
export async function closeNotice(db: Db, notice: Notice, told: string | null): Promise<void> {
  await db.update(notices).set({ over: true, told, failedRun: null }).where(isCurrent(notice));
}

function isCurrent({ jobId, epoch, tries }: Notice): SQL | undefined {
  return and(eq(notices.jobId, jobId), eq(notices.epoch, epoch), eq(notices.tries, tries));
}
