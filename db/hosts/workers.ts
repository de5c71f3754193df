import { and, eq, not, type SQL, sql } from 'drizzle-orm';
import { endpointId } from '../../core/endpoint.js';
import type { Target } from '../../schema/calls/endpoint.js';
import type { Db } from '../postgres/query.js';
import { workers } from '../tables/work.js';

export const isUp: SQL = sql`greatest(${workers.seenAt}, pg_postmaster_start_time()) > now() - interval '15 seconds'`;

/** Workers call this every few seconds. */
export async function announceWorker(
  db: Db,
  worker: Omit<typeof workers.$inferInsert, 'seenAt'>,
): Promise<void> {
  await db
    .insert(workers)
    .values(worker)
    .onConflictDoUpdate({ target: workers.id, set: { endpoints: worker.endpoints, seenAt: sql`now()` } });
}

export async function forgetWorker(db: Db, id: string): Promise<void> {
  await db.delete(workers).where(eq(workers.id, id));
}

/** Forgets the workers that are down, and those that this supervisor (`seat`) started earlier. */
export async function forgetWorkers(db: Db, seat: string): Promise<void> {
  await db.delete(workers).where(sql`${not(isUp)} or starts_with(id, ${`${seat}/`})`);
}

const hasKeyFor = (target: Target): SQL => sql`${endpointId(target)} = any(endpoints)`;

export async function anyWorkerHasKey(db: Db, target: Target): Promise<boolean> {
  return (await db.$count(workers, and(isUp, hasKeyFor(target)))) > 0;
}

/**
 * The ids of the workers seen since a dead one's leases would have gone silent, in no fixed order, so that small jobs
 * spread over them. With a target, only those that hold its key.
 */
export async function workersJustSeen(db: Db, target?: Target): Promise<string[]> {
  const rows = await db
    .select({ id: workers.id })
    .from(workers)
    .where(and(sql`seen_at > now() - interval '5 seconds'`, target && hasKeyFor(target)))
    .orderBy(sql`random()`);
  return rows.map(({ id }) => id);
}

/** With a null host, whether any worker is up. */
export async function anyWorkerOn(db: Db, host: string | null): Promise<boolean> {
  return (await db.$count(workers, and(isUp, host === null ? undefined : eq(workers.host, host)))) > 0;
}
