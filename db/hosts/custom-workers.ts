import { eq, not, sql } from 'drizzle-orm';
import type { Db } from '../postgres/query.js';
import { customWorkers } from '../tables/custom.js';
import { jobs } from '../tables/jobs.js';

export type CustomWorker = Omit<typeof customWorkers.$inferSelect, 'seenAt'>;

/** Shorter than it takes to notice a lost activity, so that a step is not sent again to the worker that died in it. */
const isUp = sql`(greatest(${customWorkers.seenAt}, pg_postmaster_start_time()) > now() - interval '5 seconds')`;

/** Workers call this at least every second. True if the worker was not known to be up. */
export async function announceCustomWorker(db: Db, worker: CustomWorker): Promise<boolean> {
  const renewed = await db
    .update(customWorkers)
    .set({ seenAt: sql`now()` })
    .where(sql`${eq(customWorkers.id, worker.id)} and ${isUp}`);
  if (renewed.rowCount === 1) return false;
  await db.delete(customWorkers).where(not(isUp));
  await db.insert(customWorkers).values(worker).onConflictDoNothing();
  return true;
}

export async function forgetCustomWorker(db: Db, id: string): Promise<void> {
  await db.delete(customWorkers).where(eq(customWorkers.id, id));
}

export function customWorkersUp(db: Db): Promise<CustomWorker[]> {
  return db.select().from(customWorkers).where(isUp).orderBy(customWorkers.id);
}

/** Called when a custom worker starts. Returns the jobs to wake. Those still missing code go back to waiting. */
export async function retryMissingCode(db: Db): Promise<string[]> {
  const found = await db
    .update(jobs)
    .set({ epoch: sql`${jobs.epoch} + 1` })
    .where(sql`${jobs.runState} = 'waiting' and ${jobs.reason} like '{"code":"missing-code"%'`)
    .returning({ id: jobs.id });
  return found.map(({ id }) => id);
}
