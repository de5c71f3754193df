import { type SQL, sql } from 'drizzle-orm';
import type { Json } from '../schema/record.js';
import { column, type Db, query } from './connection.js';

/** The answer that a job should use for a key: its own, so that its output is stable, or else the newest. */
function bestAnswer(jobId: string, key: SQL): SQL {
  return sql`
    select job_id, output from stint.answers where answers.key = ${key}
    order by job_id = ${jobId} desc, created_at desc limit 1`;
}

/** Finishes every record of a new pass whose answer the ledger holds. The caller recounts. */
export async function reuseAnswers(tx: Db, jobId: string, passId: number): Promise<void> {
  await tx.execute(sql`
    with found as (
      select record.ctid as place, answer.job_id
      from stint.records record, lateral (${bestAnswer(jobId, sql`record.key`)}) answer
      where pass_id = ${passId} and status = 'pending'
    )
    update stint.records
    set status = case when duplicate_of is null then 'ok' else 'duplicate' end, answered_by = found.job_id
    from found where ctid = place`);
}

export interface KnownAnswer {
  answeredBy: string;
  output: Json;
}

/** The answers that the ledger holds for these keys, by the key in hex. */
export async function findAnswers(db: Db, jobId: string, keys: Buffer[]): Promise<Map<string, KnownAnswer>> {
  const rows = await query<{ key: Buffer; job_id: string; output: string }>(
    db,
    sql`
      select wanted.key, answer.*
      from unnest(${column(keys, 'bytea', (key) => key)}) as wanted(key),
        lateral (${bestAnswer(jobId, sql`wanted.key`)}) answer`,
  );
  return new Map(
    rows.map((row) => [row.key.toString('hex'), { answeredBy: row.job_id, output: JSON.parse(row.output) }]),
  );
}
