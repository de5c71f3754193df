import { and, eq, getTableColumns, inArray, isNull, sql } from 'drizzle-orm';
import { budgetOf } from '../../core/jobs/limits.js';
import { isCleared } from '../../core/jobs/state.js';
import { sum } from '../../core/text/counts.js';
import type { ShipmentStatus } from '../../schema/batch/shipment.js';
import { insertBlocks, type StoredBlock } from '../calls/blocks.js';
import { assumeSpent } from '../calls/spending.js';
import { lockJob } from '../jobs/jobs.js';
import { holdsLease } from '../jobs/leases.js';
import { column, type Db, type Ledger, only, query } from '../postgres/query.js';
import { shipments } from '../tables/provider.js';

/** Times are in seconds, by Postgres's clock. */
export type Shipment = typeof shipments.$inferSelect & {
  age: number;
  sinceUpload: number;
  sinceCancel: number | null;
};

/** The shipments that have not been collected, oldest first. */
export async function openShipments(db: Db, jobId: string): Promise<Shipment[]> {
  const uploadedAt = sql`(select renewed_at from stint.leases where leases.id = shipments.lease_id)`;
  return db
    .select({
      ...getTableColumns(shipments),
      age: sql<number>`extract(epoch from now() - created_at)::float8`,
      sinceUpload: sql<number>`extract(epoch from now() - coalesce(${uploadedAt}, created_at))::float8`,
      sinceCancel: sql<number | null>`extract(epoch from now() - cancelled_at)::float8`,
    })
    .from(shipments)
    .where(and(eq(shipments.jobId, jobId), isNull(shipments.closedAt)))
    .orderBy(shipments.id);
}

export async function shipmentStatuses(db: Db, jobId: string): Promise<ShipmentStatus[]> {
  return (await openShipments(db, jobId)).map((shipment) => {
    const { providerId: id, requests, records, reserved, createdAt } = shipment;
    return { id, state: stateOf(shipment), requests, records, reserved, sentAt: createdAt.toISOString() };
  });
}

function stateOf({ providerId, missing, cancelledAt }: Shipment): ShipmentStatus['state'] {
  if (providerId === null) return 'unconfirmed';
  if (missing) return 'missing';
  return cancelledAt === null ? 'open' : 'cancelling';
}

/** In US dollars, from one snapshot. */
export async function commitments(db: Db, jobId: string): Promise<{ spent: number; reserved: number }> {
  return only(
    await query(
      db,
      sql`
        select coalesce((select dollars from stint.spending where job_id = ${jobId}), 0) as spent,
          (select coalesce(sum(reserved), 0) from stint.shipments where job_id = ${jobId} and closed_at is null) as reserved`,
    ),
  );
}

export interface ShippedRequest {
  window: Buffer;
  worstCase: number;
  records: { index: number; key: Buffer; shown: Buffer }[];
}

type Intent = Pick<Shipment, 'jobId' | 'passId' | 'leaseId' | 'brief' | 'needsKey' | 'nonce' | 'native'>;

/**
 * Records a shipment before it is sent, and reserves its worst-case cost. Requests are numbered from 0. Null if the job
 * has been interrupted, the lease is lost, or the budget is too small.
 */
export async function recordShipment(
  ledger: Ledger,
  epoch: number,
  intent: Intent,
  { requests, blocks }: { requests: ShippedRequest[]; blocks: StoredBlock[] },
): Promise<number | null> {
  const reserved = sum(requests, (request) => request.worstCase);
  const records = requests.flatMap((each, request) => each.records.map((record) => ({ ...record, request })));
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, intent.jobId);
    if (!isCleared(job, epoch) || !(await holdsLease(tx, intent.leaseId))) return null;
    const before = await commitments(tx, job.id);
    const budget = budgetOf(job.options) ?? Number.POSITIVE_INFINITY;
    if (reserved > budget - before.spent - before.reserved) return null;

    const row = { ...intent, requests: requests.length, records: records.length, reserved };
    const { id } = only(await tx.insert(shipments).values(row).returning({ id: shipments.id }));
    await tx.execute(insertBlocks(job.id, blocks));
    await tx.execute(sql`
      insert into stint.shipped_requests (shipment_id, number, "window", worst_case)
      select ${id}, place - 1, hashes, dollars from unnest(
        ${column(requests, 'bytea', (request) => request.window)},
        ${column(requests, 'float8', (request) => request.worstCase)}
      ) with ordinality as request(hashes, dollars, place)`);
    await tx.execute(sql`
      insert into stint.shipped_records (shipment_id, request, index, key, shown)
      select ${id}, * from unnest(
        ${column(records, 'int', (record) => record.request)},
        ${column(records, 'int', (record) => record.index)},
        ${column(records, 'bytea', (record) => record.key)},
        ${column(records, 'bytea', (record) => record.shown)}
      )`);
    return id;
  });
}

/** Needs no lease, since the id is the same whichever worker records it. False if the shipment was withdrawn. */
export async function confirmShipment(db: Db, id: number, providerId: string): Promise<boolean> {
  return (await db.update(shipments).set({ providerId }).where(eq(shipments.id, id))).rowCount === 1;
}

/** Deletes a shipment that never reached the provider, which releases its records and its reserved cost. */
export async function withdrawShipment(db: Db, id: number): Promise<void> {
  await db.delete(shipments).where(and(eq(shipments.id, id), isNull(shipments.providerId)));
}

export async function markShipment(
  db: Db,
  id: number,
  change: Partial<Pick<Shipment, 'strangers' | 'missing' | 'schemaRefused' | 'cancelledAt'>>,
): Promise<void> {
  await db.update(shipments).set(change).where(eq(shipments.id, id));
}

export async function markCancelled(db: Db, id: number): Promise<void> {
  const first = and(eq(shipments.id, id), isNull(shipments.cancelledAt));
  await db.update(shipments).set({ cancelledAt: sql`now()` }).where(first);
}

/** Those of the provider's ids that belong to a shipment of any job. */
export async function claimedIds(db: Db, ids: string[]): Promise<(string | null)[]> {
  const claimed = inArray(shipments.providerId, ids);
  return (await db.select({ id: shipments.providerId }).from(shipments).where(claimed)).map(({ id }) => id);
}

export async function wasSchemaRefused(db: Db, passId: number): Promise<boolean> {
  return (await db.$count(shipments, and(eq(shipments.passId, passId), shipments.schemaRefused))) > 0;
}

/** Ends a shipment. A request with no result by now counts as spent in full, and its records are returned. */
export async function closeShipment(db: Db, id: number): Promise<void> {
  await db.execute(sql`
    with closed as (
      update stint.shipments set closed_at = now(), reserved = 0 where id = ${id} and closed_at is null
      returning job_id, (
        select coalesce(sum(worst_case), 0) from stint.shipped_requests where shipment_id = ${id} and not collected
      ) as dollars
    ), returned as (
      update stint.shipped_records set state = 'returned' where shipment_id = ${id} and state = 'out'
    ) ${assumeSpent(sql`closed`)}`);
}
