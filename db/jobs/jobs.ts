import { randomBytes } from 'node:crypto';
import { and, desc, eq, inArray, isNull, ne, type SQL, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import { usageError } from '../../core/errors.js';
import { kindsWhere } from '../../core/jobs/kinds.js';
import { workflowIdFor } from '../../core/temporal/queues.js';
import type { Reason } from '../../schema/jobs/status.js';
import { column, type Db, only, query } from '../postgres/query.js';
import { jobs } from '../tables/jobs.js';

export type Job = typeof jobs.$inferSelect;
export type Change = PgUpdateSetSource<typeof jobs>;

/** The job may make calls, once a checkpoint has passed. */
export const isActive: SQL = sql`(not ${jobs.halted} and ${jobs.runState} in ('running', 'waiting'))`;
export const isNotPreview: SQL = inArray(
  jobs.kind,
  kindsWhere(({ isPreview }) => !isPreview),
);

const hasShipments: SQL = sql`${jobs.id} in (select job_id from stint.shipments where closed_at is null and not missing)`;
/** The job's workflow has something to do. */
export const hasWork: SQL = sql`(${isActive} or not ${jobs.settled} or ${hasShipments})`;

/** A job can be deleted while a client is still watching it. */
function found([job]: Job[], id: string): Job {
  if (job !== undefined) return job;
  throw usageError(
    'no-such-job',
    `Job ${id} has been deleted, or is not in this ledger.`,
    '`stint list` shows the jobs of this ledger.',
  );
}

export async function getJob(db: Db, id: string): Promise<Job> {
  return found(await db.select().from(jobs).where(eq(jobs.id, id)), id);
}

export async function lockJob(tx: Db, id: string): Promise<Job> {
  return found(await tx.select().from(jobs).where(eq(jobs.id, id)).for('no key update'), id);
}

/** Reads the job and records that its workflow has seen this epoch, so that the sweep knows that no signal was lost. */
export async function observeJob(db: Db, id: string): Promise<Job> {
  return found(await db.update(jobs).set({ seenEpoch: jobs.epoch }).where(eq(jobs.id, id)).returning(), id);
}

/** For each of these jobs, a text that is empty while it runs, and changes when it waits, halts or comes to rest. */
export async function stateMarks(db: Db, ids: string[]): Promise<Map<string, string>> {
  const rows = await query<{ id: string; mark: string }>(
    db,
    sql`select id, concat(nullif(halted, false), nullif(settled, false), reason) as mark from stint.jobs where id = any(${column(ids, 'text', (id) => id)})`,
  );
  return new Map(rows.map(({ id, mark }) => [id, mark]));
}

/** Leaves out the agents of fleets, which their batch lists. */
export async function listJobs(db: Db): Promise<Job[]> {
  return db.select().from(jobs).where(isNull(jobs.parentId)).orderBy(desc(jobs.createdAt));
}

export async function jobsWithPrefix(db: Db, prefix: string): Promise<Job[]> {
  return db.select().from(jobs).where(sql`starts_with(${jobs.id}, ${prefix})`).limit(10);
}

/** A workflow's id ends with its job's. */
export async function jobOfWorkflow(db: Db, workflowId: string): Promise<Job | undefined> {
  const id = workflowId.slice(workflowId.lastIndexOf('-') + 1);
  return (
    await db
      .select()
      .from(jobs)
      .where(and(eq(jobs.id, id), eq(jobs.workflowId, workflowId)))
  )[0];
}

/** The newest job that works in a folder itself, or else on that branch of it. */
export async function jobAt(
  db: Db,
  host: string,
  out: string,
  branch: string | null = null,
): Promise<Job | undefined> {
  const place = and(eq(jobs.out, out), branch === null ? isNull(jobs.branch) : eq(jobs.branch, branch));
  return (await newestJobs(db, host, place).limit(1))[0];
}

function newestJobs(db: Db, host: string, which: SQL | undefined) {
  return db
    .select()
    .from(jobs)
    .where(and(eq(jobs.host, host), isNotPreview, which))
    .orderBy(desc(jobs.createdAt));
}

/** The jobs that a person has started in a folder, on a branch or not, newest first. */
export function jobsIn(db: Db, host: string, out: string): Promise<Job[]> {
  return newestJobs(db, host, and(eq(jobs.out, out), isNull(jobs.parentId)));
}

/** Of any repository, newest first. */
export function jobsOnBranch(db: Db, host: string, branch: string): Promise<Job[]> {
  return newestJobs(db, host, eq(jobs.branch, branch));
}

/** Serialises submissions to a folder until the transaction ends. No idle timeout, since reading input may be slow. */
export async function lockFolder(tx: Db, host: string, out: string): Promise<void> {
  await tx.execute(sql`set local idle_in_transaction_session_timeout = 0`);
  await tx.execute(sql`select pg_advisory_xact_lock(${folderLock(host, out)})`);
}

export async function tryLockFolder(tx: Db, host: string, out: string): Promise<boolean> {
  const tried = sql`select pg_try_advisory_xact_lock(${folderLock(host, out)}) as locked`;
  return only(await query<{ locked: boolean }>(tx, tried)).locked;
}

function folderLock(host: string, out: string): SQL {
  return sql`hashtextextended(${`${host}:${out}`}, 0)`;
}

export async function insertJob(tx: Db, job: Omit<typeof jobs.$inferInsert, 'workflowId'>): Promise<Job> {
  const row = { ...job, workflowId: workflowIdFor(job) };
  return only(await tx.insert(jobs).values(row).returning());
}

/** Changes the job without disturbing its stints. Returns false if the `when` condition did not match. */
export async function updateJob(db: Db, id: string, change: Change, when?: SQL): Promise<boolean> {
  const changed = await db
    .update(jobs)
    .set(change)
    .where(and(eq(jobs.id, id), when));
  return changed.rowCount === 1;
}

/** Changes the job and starts a new epoch: its stints wind down, and none starts before a checkpoint. */
export async function interruptJob(db: Db, id: string, change: Change, when?: SQL): Promise<boolean> {
  return updateJob(db, id, { ...change, epoch: sql`${jobs.epoch} + 1`, settled: false }, when);
}

export function inEpoch(epoch: number): SQL {
  return eq(jobs.epoch, epoch);
}

export async function pauseJob(db: Db, id: string, reason: Reason | null, when?: SQL): Promise<boolean> {
  const going = sql`${jobs.runState} in ('running', 'waiting')`;
  return interruptJob(db, id, { runState: 'paused', reason }, and(going, when));
}

export async function cancelJob(db: Db, id: string, when?: SQL): Promise<boolean> {
  return interruptJob(
    db,
    id,
    { runState: 'cancelled', reason: null },
    and(ne(jobs.runState, 'complete'), when),
  );
}

/** Sets the reason why an active job is waiting, or clears it with null. Returns whether the job was updated. */
export async function setWaiting(db: Db, id: string, epoch: number, reason: Reason | null): Promise<boolean> {
  const change: Change = { runState: reason === null ? 'running' : 'waiting', reason };
  const differs = reason === null ? eq(jobs.runState, 'waiting') : undefined;
  return updateJob(db, id, change, and(isActive, inEpoch(epoch), differs));
}

/** After a service restarts, starts a new epoch for every unfinished job, so that each needs a checkpoint again. */
export async function interruptAll(db: Db): Promise<void> {
  await db
    .update(jobs)
    .set({ epoch: sql`${jobs.epoch} + 1` })
    .where(hasWork);
}

/** Called when a worker gets an API key. Jobs whose key is still missing go back to waiting. */
export async function retryMissingKeys(db: Db): Promise<void> {
  await db
    .update(jobs)
    .set({ runState: 'running', reason: null, epoch: sql`${jobs.epoch} + 1` })
    .where(sql`${jobs.runState} = 'waiting' and ${jobs.reason} like '{"code":"missing-key"%'`);
}

export async function jobsWithWork(db: Db): Promise<Job[]> {
  return db.select().from(jobs).where(hasWork);
}

/** Halted and paused jobs. Leaves out samples, which are never resumed, and locked jobs, which may be being deleted. */
export async function stoppedJobs(db: Db): Promise<Job[]> {
  const isStopped = sql`(${jobs.halted} or ${jobs.runState} = 'paused') and not ${hasWork}`;
  return db.select().from(jobs).where(and(isStopped, isNotPreview)).for('share', { skipLocked: true });
}

export function newJobId(): string {
  return randomBytes(6).toString('hex');
}
