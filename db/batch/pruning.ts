import { type SQL, sql } from 'drizzle-orm';
import type { StoredBytes } from '../../schema/batch/summaries.js';
import { HASH_BYTES } from '../calls/outlines.js';
import { type Db, only, query } from '../postgres/query.js';

const passesOf = (jobId: string): SQL =>
  sql`any(array(select pass.id from stint.passes pass join stint.revisions on revisions.id = revision_id where job_id = ${jobId}))`;
const leasesOf = (jobId: string): SQL => sql`any(array(select id from stint.leases where job_id = ${jobId}))`;

export async function storedBytesOf(db: Db, jobId: string): Promise<StoredBytes> {
  const size = sql`select coalesce(sum(pg_column_size(stored.*)), 0)::float8`;
  return only(
    await query<StoredBytes>(
      db,
      sql`
        select (${size} from stint.records stored where pass_id = ${passesOf(jobId)})
            + (${size} from stint.shared_rows stored where pass_id = ${passesOf(jobId)}) as records,
          (${size} from stint.blocks stored where job_id = ${jobId}) as text,
          (${size} from stint.calls stored where lease_id = ${leasesOf(jobId)})
            + (${size} from stint.call_records stored where lease_id = ${leasesOf(jobId)}) as calls,
          (${size} from stint.answers stored where job_id = ${jobId}) as answers`,
    ),
  );
}

/** Removes the revisions before the last `keep`, and returns how many. Later revisions need nothing of them. */
export async function pruneRevisions(tx: Db, jobId: string, keep: number): Promise<number> {
  const { rowCount } = await tx.execute(sql`
    delete from stint.revisions
    where id in (select id from stint.revisions where job_id = ${jobId} order by number desc offset ${keep})`);
  return rowCount ?? 0;
}

/**
 * Removes every window, or those of the requests that no record makes any more, and then the text that nothing uses.
 * Calls keep their usage and cost. Returns how many lost their window.
 */
export async function pruneWindows(tx: Db, jobId: string, which: 'all' | 'unused'): Promise<number> {
  // These joins are on columns with no index.
  await tx.execute(sql`set local enable_nestloop = off`);
  const { rowCount } = await tx.execute(sql`
    update stint.calls call set "window" = '' where lease_id = ${leasesOf(jobId)} and "window" <> '' and not exists (
      select from stint.call_records link join stint.records using (key)
      where ${which === 'unused'} and link.lease_id = ${leasesOf(jobId)} and (pass_id = ${passesOf(jobId)} or answered_by = ${jobId})
        and link.lease_id = call.lease_id and link.call = call.number)`);
  await tx.execute(sql`
    with used as (
      select text_hash as hash from stint.records where pass_id = ${passesOf(jobId)}
      union all
      select decode(found[1], 'hex') from stint.records, regexp_matches(parts, '"block":"(\\w+)"', 'g') found
      where pass_id = ${passesOf(jobId)}
      union all
      select substr("window", start, ${HASH_BYTES}) from stint.calls, generate_series(1, length("window"), ${HASH_BYTES}) start
      where lease_id = ${leasesOf(jobId)}
    )
    delete from stint.blocks block where job_id = ${jobId} and not exists (select from used where hash = block.hash)`);
  return rowCount ?? 0;
}
