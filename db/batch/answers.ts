import { type SQL, sql } from 'drizzle-orm';
import { combineOf } from '../../core/templates/brief.js';
import type { Brief, Combine } from '../../schema/batch/brief.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Json } from '../../schema/json.js';
import { column, type Db, query } from '../postgres/query.js';

/** A job, and what decides which answers it may use. */
export interface Reader {
  jobId: string;
  brief: Brief;
  /** `fresh`: use no other job's answers, except those of fresh samples for the same folder. */
  limits: Pick<Options, 'fresh' | 'fallbackModel' | 'pack'>;
}

/**
 * The answer that a job should use for a key: its own, so that its output is stable, or else the newest that it
 * could have bought itself. One from a fallback model or a pack is only for a job that has that model, or packs.
 */
export function bestAnswer({ jobId, brief, limits }: Reader, key: SQL): SQL {
  const { fresh, fallbackModel = brief.model, pack = 1 } = limits;
  // An agent's answer names a branch, which another job must not take for its own.
  const sampled = sql`job_id = any(array(
    select other.id from stint.jobs job join stint.jobs other using (host, out)
    where job.id = ${jobId} and other.kind = 'sample' and (${brief.agent !== undefined} or other.options like '%"fresh":true%')))`;
  const allowed = sql`coalesce(model in (${brief.model}, ${fallbackModel}), true) and (${pack > 1} or not packed)`;
  return sql`
    select job_id, combined, model, output from stint.answers
    where answers.key = ${key} and combined in ('', ${combineOf(brief)})
      and (job_id = ${jobId} or ${allowed} and ${fresh || brief.agent ? sampled : sql`true`})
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
      select record.ctid as place, answer.job_id, answer.combined
      from stint.records record, lateral (${bestAnswer(reader, sql`record.key`)}) answer
      where pass_id = ${passId} and status = 'pending'
        -- Most keys have no answer, and this finds that out sooner.
        and exists (select from stint.answers where key = record.key offset 0)
    ), finished as (
      update stint.records
      set status = case when duplicate_of is null then 'ok' else 'duplicate' end,
        answered_by = found.job_id, combined = found.combined
      from found where ctid = place returning status
    )
    update stint.passes set reused = (select count(*) from finished where status = 'ok') where id = ${passId}`);
}

/**
 * Finishes the pending records of a new pass that have left the input, so that none is sent: with whatever answer
 * their key has, or else with `error`. A duplicate of a record that is still in the input finishes with that one.
 */
export async function finishCarried(tx: Db, jobId: string, passId: number, error: string): Promise<void> {
  await tx.execute(sql`
    with found as (
      select record.ctid as place, answer.* from stint.records record left join lateral (
        select job_id, combined from stint.answers where key = record.key
        order by job_id = ${jobId} desc, created_at desc limit 1
      ) answer on true
      where pass_id = ${passId} and status = 'pending' and carried is not null and ${IS_NEVER_SENT}
    )
    update stint.records set answered_by = found.job_id, combined = coalesce(found.combined, ''),
      status = case when found.job_id is null then 'failed' when duplicate_of is null then 'ok' else 'duplicate' end,
      error = case when found.job_id is null then ${error} end
    from found where ctid = place`);
}

/** Whether the record aliased `record`, or the one that it duplicates, has left the input. */
export const IS_NEVER_SENT: SQL = sql`(
  select carried is not null from stint.records
  where pass_id = record.pass_id and index = coalesce(record.duplicate_of, record.index))`;

/** Stores answers that code has made. */
export async function insertAnswers(
  tx: Db,
  jobId: string,
  all: { key: Buffer; output: Json }[],
): Promise<void> {
  await tx.execute(sql`
    insert into stint.answers (job_id, key, output)
    select ${jobId}, * from unnest(
      ${column(all, 'bytea', (each) => each.key)}, ${column(all, 'text', (each) => JSON.stringify(each.output))})
    on conflict do nothing`);
}

export interface KnownAnswer {
  answeredBy: string;
  combined: Combine | '';
  model: string | null;
  output: Json;
}

/** The answers that the ledger holds for these keys, by the key in hex. */
export async function findAnswers(db: Db, reader: Reader, keys: Buffer[]): Promise<Map<string, KnownAnswer>> {
  const rows = await query<Omit<KnownAnswer, 'output'> & { key: Buffer; output: string }>(
    db,
    sql`
      select wanted.key, job_id as "answeredBy", combined, model, output
      from unnest(${column(keys, 'bytea', (key) => key)}) as wanted(key),
        lateral (${bestAnswer(reader, sql`wanted.key`)}) answer`,
  );
  return new Map(
    rows.map(({ key, ...row }) => [key.toString('hex'), { ...row, output: JSON.parse(row.output) }]),
  );
}
