import { and, eq, sql } from 'drizzle-orm';
import { type Job, lockJob } from '../jobs/jobs.js';
import { type Db, type Ledger, query } from '../postgres/connection.js';
import { leases } from '../tables/work.js';
import { type Claim, isCleared } from '../workers/leases.js';

/**
 * Every step of an agent is taken under a lease of its own, one at a time. Null when the epoch is over, when
 * another step is under way, or when the step is `work` and no checkpoint has passed.
 */
export async function takeStepLease(
  ledger: Ledger,
  claim: Claim,
  purpose: 'work' | 'upkeep',
): Promise<{ id: number; job: Job } | null> {
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, claim.jobId);
    if (job.epoch !== claim.epoch || (purpose === 'work' && !isCleared(job, claim.epoch))) return null;
    const [lease] = await query<{ id: number }>(
      tx,
      sql`
        insert into stint.leases (job_id, kind, epoch, worker)
        select ${job.id}, 'stint', ${claim.epoch}, ${claim.worker}
        where not exists (select from stint.leases where job_id = ${job.id} and state = 'held')
        returning id`,
    );
    return lease === undefined ? null : { id: lease.id, job };
  });
}

/** False if it has been taken over. */
export async function renewStepLease(db: Db, id: number): Promise<boolean> {
  const held = and(eq(leases.id, id), eq(leases.state, 'held'));
  return (await db.update(leases).set({ renewedAt: sql`now()` }).where(held)).rowCount === 1;
}

/** For a lease that made no call, and so has nothing to keep. */
export async function dropStepLease(db: Db, id: number): Promise<void> {
  await db.delete(leases).where(eq(leases.id, id));
}
