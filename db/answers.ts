import { type SQL, sql } from 'drizzle-orm';
import type { Json } from '../schema/record.js';
import { column, type Db, query } from './connection.js';

export interface Reader {
  jobId: string;
  /** Use no other job's answers, except those of fresh samples for the same folder. */
  fresh: boolean | undefined;
}

/** The answer that a job should use for a key: its own, so that its output is stable, or else the newest. */
function bestAnswer({ jobId, fresh }: Reader, key: SQL): SQL {
  const ownOrSampled = sql`job_id = any(array(
    select other.id from stint.jobs job join stint.jobs other using (host, out)
    where job.id = ${jobId} and (other.id = job.id or other.kind = 'sample' and other.options like '%"fresh":true%')))`;
  return sql`
    select job_id, output from stint.answers where answers.key = ${key} and ${fresh ? ownOrSampled : sql`true`}
    order by job_id = ${jobId} desc, created_at desc limit 1`;
}

const REUSE_LOCK: SQL = sql`hashtextextended('reuse', 2)`;

/** Waits for the new passes that have taken answers to commit, and holds off others until the transaction ends. */
export async function lockReuse(tx: Db): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(${REUSE_LOCK})`);
}

/** Finishes every record of a new pass whose answer the ledger holds. The caller recounts. */
export async function reuseAnswers(tx: Db, reader: Reader, passId: number): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock_shared(${REUSE_LOCK})`);
  await tx.execute(sql`
    with found as (
      select record.ctid as place, answer.job_id
      from stint.records record, lateral (${bestAnswer(reader, sql`record.key`)}) answer
      where pass_id = ${passId} and status = 'pending'
        -- Most keys have no answer, and this finds that out sooner.
        and exists (select from stint.answers where key = record.key offset 0)
    ), finished as (
      update stint.records
      set status = case when duplicate_of is null then 'ok' else 'duplicate' end, answered_by = found.job_id
      from found where ctid = place returning status
    )
    update stint.passes set reused = (select count(*) from finished where status = 'ok') where id = ${passId}`);
}

interface KnownAnswer {
  answeredBy: string;
  output: Json;
}

/** The answers that the ledger holds for these keys, by the key in hex. */
export async function findAnswers(db: Db, reader: Reader, keys: Buffer[]): Promise<Map<string, KnownAnswer>> {
  const rows = await query<{ key: Buffer; job_id: string; output: string }>(
    db,
    sql`
      select wanted.key, answer.*
      from unnest(${column(keys, 'bytea', (key) => key)}) as wanted(key),
        lateral (${bestAnswer(reader, sql`wanted.key`)}) answer`,
  );
  return new Map(
    rows.map((row) => [row.key.toString('hex'), { answeredBy: row.job_id, output: JSON.parse(row.output) }]),
  );
}
