import { eq, sql } from 'drizzle-orm';
import type { Json } from '../../schema/json.js';
import { column, type Db, query } from '../postgres/query.js';
import { corrections } from '../tables/jobs.js';
import { deletePass, type Revision, recount } from './passes.js';

export interface Correction {
  identity: Buffer;
  key: Buffer;
  output: Json;
}

/** A correction, and the published records that it is for. */
export type Edit = Correction & { indexes: number[] };

/** Stores corrections, to be given to these records by the next repair. Identities must differ. */
export async function insertCorrections(tx: Db, jobId: string, all: Edit[]): Promise<void> {
  await tx.execute(sql`
    with given as (
      select * from unnest(
        ${column(all, 'bytea', (each) => each.identity)},
        ${column(all, 'bytea', (each) => each.key)},
        ${column(all, 'text', (each) => JSON.stringify(each.output))},
        ${column(all, 'text', (each) => `{${each.indexes.join(',')}}`)}
      ) as given(identity, key, output, indexes)
    ), answered as (
      insert into stint.answers (job_id, key, output) select ${jobId}, key, output from given on conflict do nothing
    )
    insert into stint.corrections (job_id, identity, key, awaiting)
    select ${jobId}, identity, key, indexes::int[] from given
    on conflict (job_id, identity) do update set key = excluded.key, awaiting = excluded.awaiting`);
}

/** Gives records the corrections that await them. It changes published results, so a rewrite must follow. */
export async function applyCorrections(tx: Db, revision: Revision): Promise<void> {
  const { jobId, records } = revision;
  const applied = await tx.execute(sql`
    with given as (
      select key, unnest(awaiting) as index from stint.corrections where job_id = ${jobId} and awaiting is not null
    ), ranked as (
      select *, nullif(min(index) over (partition by key), index) as original from given
    )
    update stint.records record set key = ranked.key, answered_by = ${jobId}, combined = '', corrected = true,
      carried = case when carried is not null then 'same-brief' end, error = null, duplicate_of = original,
      status = case when original is null then 'ok' else 'duplicate' end
    from ranked where pass_id = ${records.id} and record.index = ranked.index`);
  if (applied.rowCount === 0) return;
  await tx.update(corrections).set({ awaiting: null }).where(eq(corrections.jobId, jobId));
  // What a retry has bought stays among the answers, and is used when the rest is retried.
  await deletePass(tx, revision.id, 'retry');
  await deletePass(tx, revision.id, 'groups');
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
