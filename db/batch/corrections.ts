import { eq, sql } from 'drizzle-orm';
import type { Correction } from '../../core/steps/corrections.js';
import { column, type Db, only, query } from '../postgres/query.js';
import { corrections } from '../tables/jobs.js';
import { deletePassesAfter, type Revision, recount } from './passes.js';
import { unshareRows } from './shared-rows.js';

/** A correction, and the published records that it is for. */
export type Edit = Correction & { step: number; indexes: number[] };

/** Stores corrections, to be given to these records by the next repair. Identities must differ. */
export async function insertCorrections(tx: Db, jobId: string, all: Edit[]): Promise<void> {
  await tx.execute(sql`
    with given as (
      select * from unnest(
        ${column(all, 'bytea', (each) => each.identity)},
        ${column(all, 'bytea', (each) => each.key)},
        ${column(all, 'text', (each) => JSON.stringify(each.output))},
        ${column(all, 'text', (each) => `{${each.indexes.join(',')}}`)},
        ${column(all, 'int', (each) => each.step)}
      ) as given(identity, key, output, indexes, step)
    ), answered as (
      insert into stint.answers (job_id, key, output) select ${jobId}, key, output from given on conflict do nothing
    )
    insert into stint.corrections (job_id, identity, key, awaiting, step)
    select ${jobId}, identity, key, indexes::int[], step from given
    on conflict (job_id, identity) do update set key = excluded.key, awaiting = excluded.awaiting, step = excluded.step`);
}

/** Gives records the corrections that await them. It changes published results, so a rewrite must follow. */
export async function applyCorrections(tx: Db, revision: Revision): Promise<void> {
  const { jobId } = revision;
  // Later steps get theirs when they are derived again.
  const first = sql`select min(step) as step from stint.corrections where job_id = ${jobId} and awaiting is not null`;
  const { step } = only(await query<{ step: number | null }>(tx, first));
  const records = step === null ? undefined : revision.passes[step];
  if (records === undefined) return;
  await unshareRows(tx, revision.id, records.step);
  await tx.execute(sql`
    with given as (
      select key, unnest(awaiting) as index from stint.corrections where job_id = ${jobId} and step = ${step}
    ), ranked as (
      select *, nullif(min(index) over (partition by key), index) as original from given
    )
    update stint.records record set key = ranked.key, answered_by = ${jobId}, combined = '', corrected = true,
      carried = case when carried is not null then 'same-brief' end, error = null, duplicate_of = original,
      status = case when original is null then 'ok' else 'duplicate' end
    from ranked where pass_id = ${records.id} and record.index = ranked.index`);

  await tx.update(corrections).set({ awaiting: null }).where(eq(corrections.jobId, jobId));
  // What a retry has bought stays among the answers, and is used when the rest is retried.
  await deletePassesAfter(tx, revision.id, records.step);
  await recount(tx, records.id);
}

/** By identity, in hex. */
export async function readCorrections(db: Db, jobId: string): Promise<Map<string, Correction>> {
  const rows = await query<Omit<Correction, 'output'> & { output: string }>(
    db,
    sql`select identity, key, output from stint.corrections join stint.answers using (job_id, key) where job_id = ${jobId}`,
  );
  return new Map(
    rows.map((row) => [row.identity.toString('hex'), { ...row, output: JSON.parse(row.output) }]),
  );
}

/** Returns whether there were any. Records keep theirs until the next revision. */
export async function dropCorrections(tx: Db, jobId: string): Promise<boolean> {
  return (await tx.delete(corrections).where(eq(corrections.jobId, jobId))).rowCount !== 0;
}

/** The records that are duplicates of these. */
export async function duplicatesOf(
  db: Db,
  passId: number,
  indexes: number[],
): Promise<{ index: number; original: number }[]> {
  return query(
    db,
    sql`
      select index, duplicate_of as original from stint.records
      where pass_id = ${passId} and duplicate_of = any(${column(indexes, 'int', (index) => index)})`,
  );
}
