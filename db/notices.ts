import { and, eq, sql } from 'drizzle-orm';
import { type Db, query } from './connection.js';
import type { Job } from './jobs.js';
import { jobs } from './tables/jobs.js';
import { notices } from './tables/notices.js';

/** A host's jobs that have ended or need a person, have someone to tell, and have not yet told them. */
export async function jobsWithNews(db: Db, host: string): Promise<Job[]> {
  const stopped = sql`(${jobs.settled} and (${jobs.halted} or ${jobs.course} in ('complete', 'failed', 'cancelled')
      or (${jobs.course} = 'paused' and ${jobs.reason} is not null))
    or (${jobs.course} = 'waiting' and ${jobs.reason} like '{"code":"missing-key"%'))`;
  const untold = sql`not exists (
    select from stint.notices where job_id = "jobs".id and epoch = "jobs".epoch and "over")`;
  const wanted = sql`${jobs.kind} <> 'sample' and ${jobs.options} like '%"notify":{%'`;
  const found = await db
    .select()
    .from(jobs)
    .where(and(eq(jobs.host, host), wanted, stopped, untold));
  return found.filter((job) => job.options.notify !== undefined);
}

/** Books a try, and holds off others for `seconds`. Returns its number, or null if none is due. */
export async function claimNotice(db: Db, { id, epoch }: Job, seconds: number): Promise<number | null> {
  const dueAt = sql`now() + make_interval(secs => ${seconds})`;
  const [row] = await query<{ tries: number }>(
    db,
    sql`
      insert into stint.notices as notice (job_id, epoch, tries, due_at) values (${id}, ${epoch}, 1, ${dueAt})
      on conflict (job_id) do update set epoch = ${epoch}, due_at = ${dueAt}, "over" = false,
        tries = case when notice.epoch = ${epoch} then notice.tries + 1 else 1 end
      where notice.epoch < ${epoch} or (notice.epoch = ${epoch} and not notice."over" and notice.due_at <= now())
      returning tries`,
  );
  return row?.tries ?? null;
}

/** With null there is no further try. */
export async function putOffNotice(db: Db, { id, epoch }: Job, seconds: number | null): Promise<void> {
  await db
    .update(notices)
    .set(seconds === null ? { over: true } : { dueAt: sql`now() + make_interval(secs => ${seconds})` })
    .where(and(eq(notices.jobId, id), eq(notices.epoch, epoch)));
}
