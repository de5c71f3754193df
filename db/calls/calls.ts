/** Finding the calls that were made for a turn or a record, and the text of their windows. */
import { type SQL, sql } from 'drizzle-orm';
import type { CallFacts } from '../../schema/calls/shown-window.js';
import type { RecordStatus } from '../../schema/jobs/status.js';
import { rowsOf, type StoredPass } from '../batch/shared-rows.js';
import { unpackOptional, unpackText } from '../postgres/columns.js';
import { column, type Db, query } from '../postgres/query.js';
import { type Part, type PartRow, partColumns, toPart } from './outlines.js';

export interface CallKey {
  leaseId: number;
  number: number;
}

interface StoredCall {
  facts: CallFacts;
  part: Part;
}

interface CallRow extends PartRow, Omit<CallFacts, 'time'> {
  time: number;
}

/** In the order of the keys. */
export async function readCalls(db: Db, keys: CallKey[]): Promise<StoredCall[]> {
  const rows = await query<CallRow>(
    db,
    sql`
      select lease.job_id as job, outcome, dollars, milliseconds, ${partColumns(sql`lease.job_id`)},
        extract(epoch from call.created_at)::float8 * 1000 as time,
        json_build_object('input', input_tokens, 'cacheWrite', cache_write_tokens,
          'cacheRead', cache_read_tokens, 'output', output_tokens) as usage
      from unnest(${column(keys, 'int', (key) => key.leaseId)}, ${column(keys, 'int', (key) => key.number)})
          with ordinality as wanted(lease, number, place),
        lateral (select * from stint.calls where lease_id = wanted.lease and number = wanted.number offset 0) call,
        lateral (select job_id from stint.leases where id = wanted.lease offset 0) lease
      order by place`,
  );
  return rows.map((row) => {
    const { job, usage, dollars, milliseconds } = row;
    const [time, outcome] = [new Date(row.time).toISOString(), unpackText(row.outcome)];
    return { facts: { job, time, outcome, usage, dollars, milliseconds }, part: toPart(row) };
  });
}

/** By the hash in hex. */
export async function readBlocks(db: Db, jobId: string, hashes: string[]): Promise<Map<string, string>> {
  const rows = await query<{ hex: string; text: string }>(
    db,
    sql`
      select hex, text from unnest(${column(hashes, 'text', (hash) => hash)}) as hex,
        lateral (select text from stint.blocks where job_id = ${jobId} and hash = decode(hex, 'hex') offset 0) block`,
  );
  return new Map(rows.map(({ hex, text }) => [hex, unpackText(text)]));
}

interface TurnCall extends CallKey {
  /** Null for a call that brought no reply. */
  turn: number | null;
  stint: number | null;
}

/** In the order in which they were made. Calls that only tested the endpoint, which have one block, are left out. */
export function callsOfAgent(db: Db, jobId: string): Promise<TurnCall[]> {
  return query<TurnCall>(
    db,
    sql`
      select call.lease_id as "leaseId", call.number, turn.number as turn, turn.stint
      from stint.leases lease join stint.calls call on call.lease_id = lease.id
        left join stint.turns turn on (turn.job_id, turn.lease_id, turn.call) = (${jobId}, call.lease_id, call.number)
      where lease.job_id = ${jobId} and (shared_blocks > 0 or length("window") > 64)
      order by call.lease_id, call.number`,
  );
}

export interface RecordCalls {
  index: number;
  id: string | null;
  status: RecordStatus | 'pending';
  duplicateOf: number | null;
  answeredBy: string | null;
  /** This job's calls, then those of the job whose answer it reused, each in the order made. */
  calls: CallKey[];
}

/** For one record of a pass, or for all of them in order. Calls whose windows have been pruned are left out. */
export async function callsOfRecords(
  db: Db,
  { jobId, pass }: { jobId: string; pass: StoredPass },
  index?: number,
): Promise<RecordCalls[]> {
  const which: SQL = index === undefined ? sql`true` : sql`index = ${index}::bigint`;
  const rows = await query<RecordCalls>(
    db,
    sql`
      with record as materialized (
        select index, id, status, duplicate_of, answered_by, key from ${rowsOf(pass, index, index)} record
        where pass_id = ${pass.id} and ${which}
      ), link as materialized (
        select job_id, lease_id, call, key from stint.leases lease,
          lateral (select * from stint.call_records where lease_id = lease.id offset 0) link
        where job_id = any(array(select answered_by from record union select ${jobId}::text))
          and ${index === undefined ? sql`true` : sql`key = (select key from record)`}
          and (select "window" <> '' from stint.calls where lease_id = link.lease_id and number = link.call)
      )
      -- A full join can only be hashed or merged, whatever the statistics say of a new pass.
      select index, min(id) as id, min(status) as status, min(duplicate_of) as "duplicateOf",
        min(answered_by) as "answeredBy",
        coalesce(json_agg(json_build_object('leaseId', lease_id, 'number', call) order by job_id <> ${jobId}, lease_id, call)
          filter (where job_id in (${jobId}, answered_by)), '[]') as calls
      from record full join link using (key) group by index order by index`,
  );
  return rows.filter((row) => row.index !== null).map((row) => ({ ...row, id: unpackOptional(row.id) }));
}

/** The indexes, in its own pass, of the records that a call was made for. */
export async function recordsOfCall(db: Db, { leaseId, number }: CallKey): Promise<number[]> {
  const links = sql`select index from stint.call_records where lease_id = ${leaseId} and call = ${number} order by index`;
  return (await query<{ index: number }>(db, links)).map(({ index }) => index);
}

/** The lowest index that has an answer of its own. */
export async function firstAnswered(db: Db, passId: number): Promise<number | null> {
  const first = sql`select index from stint.records where pass_id = ${passId} and status = 'ok' order by index limit 1`;
  return (await query<{ index: number }>(db, first))[0]?.index ?? null;
}
