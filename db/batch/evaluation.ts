import { sql } from 'drizzle-orm';
import type { Json } from '../../schema/json.js';
import { column, type Db, query } from '../postgres/query.js';
import type { Reader } from './answers.js';
import { bestAnswer } from './answers.js';
import { rowsOf, type StoredPass } from './shared-rows.js';

/** What the model made of a request whose row a person has since corrected. It has no output if it failed. */
export interface Uncorrected {
  key: Buffer;
  answeredBy: string | null;
  output: Json;
}

/** By key, in hex. A request that the job neither made nor had an answer for is left out. */
export async function answersBeforeCorrection(
  db: Db,
  reader: Reader,
  keys: Buffer[],
): Promise<Map<string, Uncorrected>> {
  if (keys.length === 0) return new Map();
  const rows = await query<Omit<Uncorrected, 'output'> & { output: string | null }>(
    db,
    sql`
      select wanted.key, job_id as "answeredBy", output
      from unnest(${column(keys, 'bytea', (key) => key)}) as wanted(key) left join lateral (
        ${bestAnswer(reader, sql`wanted.key`)}
      ) answer on true
      where output is not null or wanted.key in (
        select key from stint.call_records where lease_id in (select id from stint.leases where job_id = ${reader.jobId}))`,
  );
  return new Map(
    rows.map((row) => [row.key.toString('hex'), { ...row, output: JSON.parse(row.output ?? 'null') }]),
  );
}

/**
 * What each request cost the jobs whose answers a pass has, by the job's id and the key in hex. Records that were
 * packed share their call's cost evenly. Null where the price is unknown.
 */
export async function costsByKey(
  db: Db,
  jobId: string,
  pass: StoredPass,
): Promise<Map<string, number | null>> {
  const rows = await query<{ name: string; dollars: number | null }>(
    db,
    sql`
      select job_id || encode(key, 'hex') as name, case when count(dollars) = count(*) then sum(dollars) end as dollars
      from (
        select lease.job_id, made.key, call.dollars / count(*) over (partition by made.lease_id, made.call) as dollars
        from stint.leases lease
          join stint.call_records made on made.lease_id = lease.id
          join stint.calls call on (call.lease_id, call.number) = (made.lease_id, made.call)
        where lease.job_id in (select coalesce(answered_by, ${jobId}) from ${rowsOf(pass)} record where pass_id = ${pass.id})
      ) shares group by job_id, key`,
  );
  return new Map(rows.map(({ name, dollars }) => [name, dollars]));
}
