/** Which records are at the provider, which may go there, and what became of those that came back. */
import { type SQL, sql } from 'drizzle-orm';
import { BYTES_PER_TOKEN } from '../../core/text/tokens.js';
import type { Fault } from '../../schema/batch/shipment.js';
import type { Pass } from '../batch/passes.js';
import { type Commit, type Committed, commit, type StintLease } from '../calls/commit.js';
import { unpackText } from '../postgres/columns.js';
import { column, type Db, type Ledger, only, query } from '../postgres/query.js';

/** Whether the request of the record aliased `record` is in a shipment for which `condition` holds. */
function isShipped(condition: SQL): SQL {
  return sql`exists (
    select from stint.shipped_records shipped, lateral (
      select job_id, pass_id from stint.shipments where id = shipped.shipment_id offset 0
    ) shipment
    where shipped.key = record.key and ${condition} offset 0)`;
}

export interface Shippable {
  index: number;
  /** About how much memory it takes. */
  bytes: number;
  wasReturned: boolean;
}

/** The first pending records that fit `room` tokens, are not already at the provider, and are not stragglers. */
export async function shippable(
  db: Db,
  { jobId, passId }: { jobId: string; passId: number },
  room: number,
  most: number,
): Promise<Shippable[]> {
  const isBarred = sql`(shipped.state = 'out' and shipment.job_id = ${jobId}
    or shipped.state = 'straggler' and shipment.pass_id = ${passId})`;
  return query<Shippable>(
    db,
    sql`
      select index, tokens * ${BYTES_PER_TOKEN}::float8 + octet_length(fields) as bytes,
        ${isShipped(sql`shipment.pass_id = ${passId}`)} as "wasReturned"
      from stint.records record
      where pass_id = ${passId} and status = 'pending' and duplicate_of is null and tokens <= ${room}
        and not ${isShipped(isBarred)}
      order by index limit ${most}`,
  );
}

/** Whether a shipment holds the request of any record that these passes still need. */
export async function isWanted(db: Db, shipmentId: number, passes: Pass[]): Promise<boolean> {
  const found = await query(
    db,
    sql`
      select from stint.records record
      where pass_id = any(${column(passes, 'int', (pass) => pass.id)}) and status = 'pending'
        and ${isShipped(sql`shipped.shipment_id = ${shipmentId}`)}
      limit 1`,
  );
  return found.length > 0;
}

/** The `index` and `fault` of each record that failed in one of a pass's shipments. */
export function stragglersOf(jobId: string, passId: number): SQL {
  return sql`(
    select index, fault from stint.shipped_records where state = 'straggler'
      and shipment_id = any(array(select id from stint.shipments where job_id = ${jobId} and pass_id = ${passId})))`;
}

/** The stragglers of a lease's range by index, each with what was wrong with its answer if it had one. */
export async function stragglersIn(db: Db, lease: StintLease): Promise<Map<number, Fault | null>> {
  const rows = await query<{ index: number; fault: string | null }>(
    db,
    sql`
      select index, fault from ${stragglersOf(lease.jobId, lease.passId)} straggler
      where index between ${lease.first} and ${lease.last}`,
  );
  return new Map(rows.map(({ index, fault }) => [index, JSON.parse(fault ?? 'null')]));
}

export async function countStragglers(db: Db, shipmentId: number): Promise<number> {
  const count = sql`
    select count(*)::int from stint.shipped_records where shipment_id = ${shipmentId} and state = 'straggler'`;
  return only(await query<{ count: number }>(db, count)).count;
}

export interface Uncollected {
  number: number;
  window: Buffer;
  worstCase: number;
  /** In the order of the window. */
  records: { index: number; key: Buffer; shown: string }[];
}

/** Those of these requests whose results have not been committed. */
export async function readUncollected(
  db: Db,
  { id, jobId }: { id: number; jobId: string },
  numbers: number[],
): Promise<Uncollected[]> {
  const rows = await query<Omit<Uncollected, 'records'> & Uncollected['records'][number]>(
    db,
    sql`
      select number, request."window", worst_case as "worstCase", index, key,
        (select text from stint.blocks where job_id = ${jobId} and hash = shipped.shown) as shown
      from unnest(${column(numbers, 'int', (number) => number)}) as wanted(place),
        lateral (select * from stint.shipped_requests where shipment_id = ${id} and number = place offset 0) request,
        lateral (select * from stint.shipped_records where shipment_id = ${id} and request = place offset 0) shipped
      where not collected order by number, index`,
  );
  const requests = new Map<number, Uncollected>();
  for (const { number, window, worstCase, index, key, shown } of rows) {
    const request = requests.get(number) ?? { number, window, worstCase, records: [] };
    request.records.push({ index, key, shown: unpackText(shown) });
    requests.set(number, request);
  }
  return [...requests.values()];
}

export interface RecordResult {
  request: number;
  index: number;
  state: 'answered' | 'returned' | 'straggler';
  fault?: Fault;
}

/** Commits results, and in the same transaction marks them collected and releases their reserved cost. */
export async function commitResults(
  ledger: Ledger,
  lease: StintLease,
  shipmentId: number,
  { entry, results }: { entry: Commit; results: RecordResult[] },
): Promise<Committed> {
  return ledger.transaction(async (tx) => {
    const outcome = await commit(tx, lease, entry);
    if (outcome === 'lease-lost') return outcome;
    const numbers = column([...new Set(results.map((fate) => fate.request))], 'int', (number) => number);
    await tx.execute(sql`
      with fates as materialized (
        select shipped.place, fate.state, fate.fault from unnest(
          ${column(results, 'int', (fate) => fate.request)},
          ${column(results, 'int', (fate) => fate.index)},
          ${column(results, 'text', (fate) => fate.state)},
          ${column(results, 'text', (fate) => (fate.fault ? JSON.stringify(fate.fault) : null))}
        ) as fate(request, index, state, fault), lateral (
          select ctid as place from stint.shipped_records
          where shipment_id = ${shipmentId} and request = fate.request and index = fate.index offset 0
        ) shipped
      ), answered as (
        delete from stint.shipped_records where ctid = any(array(select place from fates where state = 'answered'))
      ), unanswered as (
        update stint.shipped_records set state = fates.state, fault = fates.fault from fates
        where ctid = place and ctid = any(array(select place from fates where state <> 'answered'))
      ), collected as (
        update stint.shipped_requests set collected = true
        where shipment_id = ${shipmentId} and number = any(${numbers}) returning worst_case
      )
      update stint.shipments set reserved = greatest(0, reserved - (select coalesce(sum(worst_case), 0) from collected))
      where id = ${shipmentId}`);
    return outcome;
  });
}
