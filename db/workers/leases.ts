/** Leases are issued here and not by the workflow, whose own tokens a Temporal Reset would replay. */
import { and, eq, gte, lte, type SQL, sql } from 'drizzle-orm';
import type { Range } from '../batch/records.js';
import { type PaceNews, updatePace } from '../calls/paces.js';
import { assumeSpent } from '../calls/spending.js';
import { type Job, lockJob } from '../jobs/jobs.js';
import { type Db, type Ledger, only, query } from '../postgres/connection.js';
import { leases } from '../tables/work.js';

export interface Claim {
  jobId: string;
  epoch: number;
  worker: string;
}

const isHeld = eq(leases.state, 'held');

function heldBy(jobId: string, kind: 'stint' | 'folder'): SQL | undefined {
  return and(eq(leases.jobId, jobId), eq(leases.kind, kind), isHeld);
}

/** Nobody will report what the leases' calls cost, so all that they reserved is spent. */
async function revoke(db: Db, which: SQL | undefined): Promise<void> {
  await db.execute(sql`
    with revoked as (
      update stint.leases set state = 'revoked' where ${and(isHeld, which)} returning job_id, reserved as dollars
    ) ${assumeSpent(sql`revoked`)}`);
}

/** Whether a stint of this epoch may make calls: the gate behind "no work on unchecked state". */
export function isCleared(job: Job, epoch: number): boolean {
  const active = !job.halted && (job.runState === 'running' || job.runState === 'waiting');
  return active && job.epoch === epoch && job.checkedEpoch === epoch;
}

/** Takes a range over from whoever holds any of it. Null when the job is not cleared for work. */
export async function takeStintLease(
  ledger: Ledger,
  claim: Claim,
  passId: number,
  range: Range,
): Promise<{ id: number; job: Job } | null> {
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, claim.jobId);
    if (!isCleared(job, claim.epoch)) return null;
    const overlaps = and(
      eq(leases.passId, passId),
      lte(leases.first, range.last),
      gte(leases.last, range.first),
    );
    await revoke(tx, and(heldBy(job.id, 'stint'), overlaps));
    const slots = sql`(
      select coalesce(max(slots), 0) from stint.leases
      where job_id = ${job.id} and state = 'held' and worker = ${claim.worker})`;
    const lease = { ...claim, ...range, kind: 'stint' as const, passId, slots };
    return { id: only(await tx.insert(leases).values(lease).returning()).id, job };
  });
}

/** Becomes the only writer of the output folder. Null when the epoch is over. */
export async function takeFolderLease(
  ledger: Ledger,
  claim: Claim,
): Promise<{ id: number; job: Job } | null> {
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, claim.jobId);
    if (job.epoch !== claim.epoch) return null;
    await revoke(tx, heldBy(job.id, 'folder'));
    await tx.delete(leases).where(and(eq(leases.jobId, job.id), eq(leases.kind, 'folder')));
    const lease = { ...claim, kind: 'folder' as const };
    return { id: only(await tx.insert(leases).values(lease).returning()).id, job };
  });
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
  news: PaceNews = { concurrency: null, throttle: null, warm: false },
): Promise<Renewal> {
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, claim.jobId);
    const crew = await query<{ worker: string; slots: number }>(
      tx,
      sql`
        select worker, max(slots) as slots from stint.leases
        where ${heldBy(job.id, 'stint')} group by worker order by min(first)`,
    );
    const rank = crew.findIndex(({ worker }) => worker === claim.worker);
    if (rank === -1) return { job, held: [], slots: 0, workers: crew.length, warmer: null };
    const team = { worker: claim.worker, crew: crew.map(({ worker }) => worker) };
    const { concurrency, warmer } = await updatePace(tx, job, team, news);
    const taken = crew.reduce((sum, other, at) => sum + (at === rank ? 0 : other.slots), 0);
    const fair = Math.floor(concurrency / crew.length) + (rank < concurrency % crew.length ? 1 : 0);
    const slots = Math.max(0, Math.min(fair, concurrency - taken));
    // Only leases with a live stint are renewed: one whose release failed must lapse.
    const renewedAt = sql`case when id = any(${sql.param(ids)}::int[]) then now() else renewed_at end`;
    const held = await tx
      .update(leases)
      .set({ slots: Math.max(slots, inUse), renewedAt })
      .where(and(heldBy(job.id, 'stint'), eq(leases.worker, claim.worker)))
      .returning({ id: leases.id });
    return { job, held: held.map((lease) => lease.id), slots, workers: crew.length, warmer };
  });
}

export async function countStints(db: Db, jobId: string): Promise<number> {
  return db.$count(leases, heldBy(jobId, 'stint'));
}

/** Revokes the stint leases that nobody is renewing. Time while Postgres was down does not count. */
export async function revokeLapsed(db: Db, jobId: string): Promise<void> {
  const lapsed = sql`greatest(renewed_at, pg_postmaster_start_time()) < now() - interval '5 seconds'`;
  await revoke(db, and(heldBy(jobId, 'stint'), lapsed));
}

/** Revokes what the earlier workers of a supervisor held, without waiting for it to lapse. */
export async function revokeSeat(db: Db, seat: string): Promise<void> {
  await revoke(db, sql`starts_with(worker, ${`${seat}/`})`);
}

/**
 * Records finished a second in the last minute. A stint may wait long for its turn, so one that began earlier
 * counts for the share of its calls that fell within that minute.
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
        from stint.leases lease where job_id = ${jobId} and kind = 'stint' and epoch = ${epoch}`,
    ),
  );
  return rate;
}
