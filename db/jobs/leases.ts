/** Leases are issued here and not by the workflow, whose own tokens a Temporal Reset would replay. */
import { and, eq, gte, lte, type SQL, sql } from 'drizzle-orm';
import { type Share, slotsFor } from '../../core/calls/concurrency.js';
import { isCleared } from '../../core/jobs/state.js';
import type { Range } from '../batch/records.js';
import { type PaceReport, updatePace } from '../calls/paces.js';
import { assumeSpent } from '../calls/spending.js';
import { column, type Db, type Ledger, only, query } from '../postgres/query.js';
import { leases } from '../tables/work.js';
import { type Job, lockJob } from './jobs.js';

interface Claim {
  jobId: string;
  epoch: number;
  worker: string;
}

const isHeld = eq(leases.state, 'held');

function heldBy(jobId: string, kind: 'stint' | 'folder'): SQL | undefined {
  return and(eq(leases.jobId, jobId), eq(leases.kind, kind), isHeld);
}

/** A revoked lease can no longer report what its calls cost, so its whole reservation counts as spent. */
async function revoke(db: Db, which: SQL | undefined): Promise<void> {
  await db.execute(sql`
    with revoked as (
      update stint.leases set state = 'revoked' where ${and(isHeld, which)} returning job_id, reserved as dollars
    ) ${assumeSpent(sql`revoked`)}`);
}

interface LeaseTerms {
  /** Only `stint` leases are renewed, and waited for when the job is interrupted. */
  kind: 'stint' | 'folder';
  /** Whether the work must wait for a checkpoint to pass. */
  needsCheckpoint: boolean;
  /** Whether a lease on the same work is revoked, or keeps this one from being taken. */
  takesOver: boolean;
}

export type PassRange = Range & { passId: number };

/** A shipment's lease covers its whole pass. */
export const WHOLE_PASS: Range = { first: 0, last: 2 ** 31 - 1 };

/** Null when the epoch is over, or the terms are not met. */
export async function takeLease(
  ledger: Ledger,
  claim: Claim,
  { kind, needsCheckpoint, takesOver }: LeaseTerms,
  range?: PassRange,
): Promise<{ id: number; job: Job } | null> {
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, claim.jobId);
    if (needsCheckpoint ? !isCleared(job, claim.epoch) : job.epoch !== claim.epoch) return null;
    const overlaps =
      range &&
      and(eq(leases.passId, range.passId), lte(leases.first, range.last), gte(leases.last, range.first));
    if (takesOver) await revoke(tx, and(heldBy(job.id, kind), overlaps));
    else if ((await countStints(tx, job.id)) > 0) return null;
    if (kind === 'folder')
      await tx.delete(leases).where(and(eq(leases.jobId, job.id), eq(leases.kind, kind)));
    const slots = sql`(
      select coalesce(max(slots), 0) from stint.leases where ${heldBy(job.id, kind)} and worker = ${claim.worker})`;
    const lease = { ...claim, ...range, kind, slots };
    return { id: only(await tx.insert(leases).values(lease).returning()).id, job };
  });
}

/** Renews one lease now, just before a side effect. False if it has been taken over. */
export async function renewLease(db: Db, id: number): Promise<boolean> {
  const held = and(eq(leases.id, id), isHeld);
  return (await db.update(leases).set({ renewedAt: sql`now()` }).where(held)).rowCount === 1;
}

/** For a lease that made no call, and so has nothing to keep. */
export async function deleteLease(db: Db, id: number): Promise<void> {
  await db.delete(leases).where(eq(leases.id, id));
}

/** Inside a transaction, the lease then cannot be revoked until the transaction ends. */
export async function holdsLease(db: Db, id: number): Promise<boolean> {
  const held = and(eq(leases.id, id), isHeld);
  return (await db.select({ id: leases.id }).from(leases).where(held).for('share')).length === 1;
}

/** Frees what the lease reserved, but for `unsaved` dollars that it may have spent and could not commit. */
export async function releaseLease(db: Db, id: number, unsaved = 0): Promise<void> {
  await db.execute(sql`
    with released as (
      update stint.leases set state = 'released', renewed_at = now(), reserved = ${unsaved}
      where id = ${id} and state = 'held' returning job_id, reserved as dollars
    ), late as (
      -- The search for a lost shipment needs the time at which its upload stopped.
      update stint.leases set renewed_at = now() where id = ${id} and state = 'revoked'
    ) ${assumeSpent(sql`released`)}`);
}

interface Renewal {
  job: Job;
  /** The leases that the worker still holds. */
  held: number[];
  /** How many calls it may have in flight. */
  slots: number;
  /** How many workers the job has. */
  workers: number;
  /** The one worker that may call until the prompt cache is warm. */
  warmer: string | null;
}

/**
 * Renews a worker's stint leases and divides the job's concurrency among the workers. `inUse` is what the
 * worker may have in flight until it reads the reply; others get those slots only once it has reported less.
 */
export async function renewLeases(
  ledger: Ledger,
  claim: Omit<Claim, 'epoch'>,
  ids: number[],
  inUse: number,
  news: PaceReport = { concurrency: null, throttle: null, warm: false },
): Promise<Renewal> {
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, claim.jobId);
    const workers = await query<Share & { worker: string }>(
      tx,
      sql`
        select worker, max(slots) as slots, (select max_calls from stint.workers where id = worker) as "maxCalls"
        from stint.leases
        where ${heldBy(job.id, 'stint')} group by worker order by min(first)`,
    );
    const rank = workers.findIndex(({ worker }) => worker === claim.worker);
    if (rank === -1) return { job, held: [], slots: 0, workers: workers.length, warmer: null };
    const group = { worker: claim.worker, workers: workers.map(({ worker }) => worker) };
    const { concurrency, warmer } = await updatePace(tx, job, group, news);
    const slots = slotsFor(rank, workers, concurrency);
    // Only leases with a live stint are renewed: one whose release failed must expire.
    const renewedAt = sql`case when id = any(${sql.param(ids)}::int[]) then now() else renewed_at end`;
    const held = await tx
      .update(leases)
      .set({ slots: Math.max(slots, inUse), renewedAt })
      .where(and(heldBy(job.id, 'stint'), eq(leases.worker, claim.worker)))
      .returning({ id: leases.id });
    return { job, held: held.map((lease) => lease.id), slots, workers: workers.length, warmer };
  });
}

export async function countStints(db: Db, jobId: string): Promise<number> {
  return db.$count(leases, heldBy(jobId, 'stint'));
}

/** Time while Postgres was down does not count. */
function notRenewedFor(seconds: number): SQL {
  return sql`greatest(renewed_at, pg_postmaster_start_time()) < now() - ${seconds} * interval '1 second'`;
}

/** The jobs that have a lease of their present epoch which has missed several renewals. */
export async function jobsWithSilentLeases(db: Db, jobIds: string[]): Promise<string[]> {
  const rows = await query<{ id: string }>(
    db,
    sql`
      select id from stint.jobs job where id = any(${column(jobIds, 'text', (id) => id)}) and exists (
        select from stint.leases
        where job_id = job.id and state = 'held' and kind = 'stint' and epoch = job.epoch and ${notRenewedFor(3)})`,
  );
  return rows.map(({ id }) => id);
}

/** Revokes the stint leases that nobody is renewing. */
export async function revokeExpired(db: Db, jobId: string): Promise<void> {
  await revoke(db, and(heldBy(jobId, 'stint'), notRenewedFor(5)));
}

/** Revokes what the earlier workers of a supervisor held, without waiting for the leases to expire. */
export async function revokeSupervisorLeases(db: Db, seat: string): Promise<void> {
  await revoke(db, sql`starts_with(worker, ${`${seat}/`})`);
}

/**
 * Records finished per second over the last minute. A stint that began earlier counts in proportion to its calls within
 * that minute. Shipments are left out, since their results arrive all at once.
 */
export async function recentRate(db: Db, jobId: string, epoch: number): Promise<number | null> {
  const since = sql`now() - interval '1 minute'`;
  const { rate } = only(
    await query<{ rate: number | null }>(
      db,
      sql`
        select nullif(sum(finished * case when created_at > ${since} then 1 when renewed_at > ${since} then (
            select avg((call.created_at > ${since})::int) from stint.calls call where lease_id = lease.id) end), 0)::float8
          / greatest(extract(epoch from now() - greatest(min(created_at), ${since}))::float8, 0.5) as rate
        from stint.leases lease where job_id = ${jobId} and kind = 'stint' and epoch = ${epoch}
          and last < ${WHOLE_PASS.last}`,
    ),
  );
  return rate;
}
