/** Shipments are sent and collected under a stint's lease on a whole pass, so a job drains them as it does stints. */
import { sql } from 'drizzle-orm';
import type { StintLease } from './calls/commit.js';
import { lockJob } from './jobs/jobs.js';
import { type Db, type Ledger, only, query } from './postgres/connection.js';
import { leases } from './tables/work.js';
import { type Claim, countStints } from './workers/leases.js';

/**
 * Null if the epoch is over or another lease is held. The job need not be cleared for work: collecting buys
 * nothing and touches no file, and sending asks for itself.
 */
export async function takeShippingLease(
  ledger: Ledger,
  claim: Claim,
  passId: number,
): Promise<StintLease | null> {
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, claim.jobId);
    if (job.epoch !== claim.epoch || (await countStints(tx, job.id)) > 0) return null;
    const range = { passId, first: 0, last: 2 ** 31 - 1 };
    const lease = { ...claim, ...range, kind: 'stint' as const };
    return { ...range, jobId: job.id, id: only(await tx.insert(leases).values(lease).returning()).id };
  });
}

/** Returns whether the lease is still held and its epoch still going. */
export async function renewShippingLease(db: Db, id: number): Promise<boolean> {
  const [row] = await query<{ current: boolean }>(
    db,
    sql`
      update stint.leases set renewed_at = now() where id = ${id} and state = 'held'
      returning epoch = (select epoch from stint.jobs where jobs.id = job_id) as current`,
  );
  return row?.current === true;
}

/** What it finished is forgotten, since the speed of a download is not the job's rate. */
export async function releaseShippingLease(db: Db, id: number): Promise<void> {
  await db.execute(sql`
    update stint.leases set state = case state when 'held' then 'released' else state end,
      renewed_at = now(), finished = 0
    where id = ${id}`);
}
