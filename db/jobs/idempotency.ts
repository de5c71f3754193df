import { eq, sql } from 'drizzle-orm';
import type { Db } from '../postgres/query.js';
import { idempotencyKeys } from '../tables/idempotency.js';

type UsedKey = typeof idempotencyKeys.$inferSelect;

/** Serialises submissions with the same key until the transaction ends. Returns the earlier use of the key, if any. */
export async function lockKey(tx: Db, key: string): Promise<UsedKey | undefined> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtextextended(${key}, 1))`);
  return (await tx.select().from(idempotencyKeys).where(eq(idempotencyKeys.key, key)))[0];
}

export async function insertKey(tx: Db, use: UsedKey): Promise<void> {
  await tx.insert(idempotencyKeys).values(use);
}
