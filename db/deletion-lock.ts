/** How a deletion, whose transaction is still open, shows a worker that the job's owner has asked for it. */
import { type SQL, sql } from 'drizzle-orm';
import { type Db, only, query } from './connection.js';

function keyOf(jobId: string): SQL {
  return sql`hashtextextended(${`deleting ${jobId}`}, 0)`;
}

export async function markBeingDeleted(tx: Db, jobId: string): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(${keyOf(jobId)})`);
}

/** The lock is tried as a shared one, so that two who ask at once do not take each other for a deletion. */
export async function isBeingDeleted(db: Db, jobId: string): Promise<boolean> {
  const tried = sql`select pg_try_advisory_xact_lock_shared(${keyOf(jobId)}) as free`;
  return !only(await query<{ free: boolean }>(db, tried)).free;
}
