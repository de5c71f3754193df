/** A job's calls, added up. */
import { type SQL, sql } from 'drizzle-orm';
import type { Usage } from '../../schema/calls/prices.js';
import { unpackText } from '../postgres/columns.js';
import { type Db, query } from '../postgres/query.js';

/** The calls that were committed in one second with one outcome. */
export interface Tally extends Usage {
  /** Unix time. */
  second: number;
  outcome: string;
  calls: number;
  dollars: number;
  /** How many calls have a duration. Calls in a Message Batch have none. */
  timed: number;
  milliseconds: number;
}

const SECOND: SQL = sql`floor(extract(epoch from call.created_at))::float8`;

/** Oldest first. */
export async function tallyCalls(db: Db, jobId: string): Promise<Tally[]> {
  const rows = await query<Tally>(
    db,
    sql`
      select ${SECOND} as second, outcome, count(*)::int as calls, coalesce(sum(dollars), 0) as dollars,
        count(nullif(milliseconds, 0))::int as timed, sum(milliseconds)::float8 as milliseconds,
        sum(input_tokens)::float8 as input, sum(cache_write_tokens)::float8 as "cacheWrite",
        sum(cache_read_tokens)::float8 as "cacheRead", sum(output_tokens)::float8 as output
      from stint.leases lease, lateral (select * from stint.calls where lease_id = lease.id offset 0) call
      where job_id = ${jobId} group by 1, 2 order by 1`,
  );
  return rows.map((row) => ({ ...row, outcome: unpackText(row.outcome) }));
}

/** How many distinct records had their last call in each second. */
export function tallyRecords(db: Db, jobId: string): Promise<{ second: number; records: number }[]> {
  return query(
    db,
    sql`
      select second, count(*)::int as records from (
        select max(${SECOND}) as second from stint.leases lease,
          lateral (select * from stint.call_records where lease_id = lease.id offset 0) link,
          lateral (select created_at from stint.calls where lease_id = lease.id and number = link.call offset 0) call
        where job_id = ${jobId} group by key
      ) last group by second`,
  );
}
