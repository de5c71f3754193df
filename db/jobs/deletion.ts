/** Deleting a job's row cascades to all its data except its text, and its answers, which other jobs may have reused. */

import type { SQL } from 'drizzle-orm';
import { eq, sql } from 'drizzle-orm';
import { KINDS } from '../../core/jobs/kinds.js';
import { lockReuse } from '../batch/answers.js';
import { dropLoadsOf } from '../batch/loads.js';
import { type Db, only, query } from '../postgres/query.js';
import { answers, jobs } from '../tables/jobs.js';
import { type Job, lockFolder } from './jobs.js';

export interface StoredTotals {
  revisions: number;
  /** Of all its revisions. */
  records: number;
  turns: number;
  calls: number;
  /** The size of the text of its records and windows. */
  bytes: number;
}

export async function storedTotalsOf(db: Db, jobId: string): Promise<StoredTotals> {
  const ofJob = sql`job_id = ${jobId}`;
  return only(
    await query(
      db,
      sql`
        select (select count(*)::int from stint.revisions where ${ofJob}) as revisions,
          (select coalesce(sum(total), 0)::int from stint.passes
            where kind = 'records' and revision_id in (select id from stint.revisions where ${ofJob})) as records,
          (select count(*)::int from stint.turns where ${ofJob}) as turns,
          coalesce((select calls from stint.spending where ${ofJob}), 0) as calls,
          (select coalesce(sum(octet_length(text)), 0)::float8 from stint.blocks where ${ofJob}) as bytes`,
    ),
  );
}

/** Blocks submissions to the job's folder, and sets the transaction's lock timeout to `milliseconds`. */
export async function lockForDeletion(
  tx: Db,
  { host, out }: Pick<Job, 'host' | 'out'>,
  milliseconds: number,
): Promise<void> {
  await tx.execute(sql`select set_config('lock_timeout', ${String(milliseconds)}, true)`);
  await lockFolder(tx, host, out);
}

export interface AnswerCounts {
  removed: number;
  /** The job's answers that were kept because another job uses them. */
  kept: number;
}

/**
 * Also removes answers of previously deleted jobs that only this job used. An answer is kept if a record uses it, or if
 * an unanswered record has its key and may be about to use it. `lockReuse` waits for such records to be committed.
 */
export async function removeJob(tx: Db, { id: jobId, kind }: Job): Promise<AnswerCounts> {
  await dropLoadsOf(tx, jobId);
  await tx.execute(sql`
    delete from stint.blocks where job_id = any(array(select id from stint.jobs where ${jobId} in (id, parent_id)))`);
  await tx.delete(jobs).where(eq(jobs.id, jobId));
  if (KINDS[kind].unit === 'turn') return { removed: 0, kept: 0 };
  await lockReuse(tx);
  // `records.key` has no index, and with stale statistics the planner would scan the table once for each answer.
  await tx.execute(sql`set local enable_nestloop = off`);
  const { rowCount } = await tx.execute(sql`
    delete from stint.answers answer
    where not exists (select from stint.jobs where id = answer.job_id)
      and not exists (
        select from stint.records where key = answer.key and coalesce(answered_by, answer.job_id) = answer.job_id)`);
  return { removed: rowCount ?? 0, kept: await tx.$count(answers, eq(answers.jobId, jobId)) };
}

function keyOf(jobId: string): SQL {
  return sql`hashtextextended(${`deleting ${jobId}`}, 0)`;
}

export async function markBeingDeleted(tx: Db, jobId: string): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(${keyOf(jobId)})`);
}

/** Tries the lock in shared mode, so that two concurrent callers do not mistake each other for a deletion. */
export async function isBeingDeleted(db: Db, jobId: string): Promise<boolean> {
  const tried = sql`select pg_try_advisory_xact_lock_shared(${keyOf(jobId)}) as free`;
  return !only(await query<{ free: boolean }>(db, tried)).free;
}
