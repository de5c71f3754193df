/**
 * The index catches up when a worker is idle and when it is searched, so submitting and running pay nothing
 * for it. It does so a segment to a transaction: whoever is interrupted keeps what they have indexed, and those
 * who meet share the work. Each segment is read from the ledger under the job's indexing lock, so an older reading
 * never replaces a newer.
 */
import { eq, type SQL, sql } from 'drizzle-orm';
import { hasResults, isSearched, kindsWhere } from '../../core/jobs/kinds.js';
import { INDEX_VERSION, SEGMENT_RECORDS } from '../../core/search/segment.js';
import { column, type Db, type Ledger, query } from '../postgres/query.js';
import { searchPasses } from '../tables/search.js';
import { type SearchedPass, supersededPasses, updateSegment } from './segments.js';

/** A pass as the ledger has it, and how far the index has got with it. */
export interface Standing extends SearchedPass {
  total: number;
  done: number;
  stamp: string;
  /** Null until a first segment is indexed under this stamp. */
  compared: number | null;
  indexedDone: number | null;
}

export interface Progress {
  done: number;
  total: number;
}

const LATEST_REVISION: SQL = sql`(select id from stint.revisions where job_id = jobs.id order by number desc limit 1)`;

/** The searched passes of the jobs that meet a condition: those of each one's latest revision. */
export function standings(ofJobs: SQL): SQL {
  return sql`
    with pass as (
      select passes.id, jobs.id as "jobId", passes.kind, passes.name, total, ok + duplicate + empty + skipped + failed as done,
        case when jobs.kind in ${kindsWhere(hasResults)} then out end as folder,
        concat_ws(' ', ${INDEX_VERSION}::int, total, (select max(id) from stint.generations where job_id = jobs.id)) as stamp
      from stint.jobs join stint.passes on revision_id = ${LATEST_REVISION}
      where passes.kind in ('records', 'rows', 'groups') and jobs.kind in ${kindsWhere(isSearched)} and ${ofJobs}
    )
    select pass.*, indexed.compared, indexed.done as "indexedDone"
    from pass left join stint.search_passes indexed on indexed.pass_id = pass.id and indexed.stamp = pass.stamp
    order by pass.id`;
}

/** Of some jobs, or of every job. */
export function searchedPasses(db: Db, jobIds: string[] | undefined): Promise<Standing[]> {
  const among = jobIds && sql`jobs.id = any(${column(jobIds, 'text', (id) => id)})`;
  return query<Standing>(db, standings(among ?? sql`true`));
}

/**
 * Yields before each segment, when nothing is locked, and may be left there. At its end the index has all that the
 * pass had when `pass` was read, unless the pass has been superseded.
 */
export async function* indexSegments(ledger: Ledger, pass: Standing): AsyncGenerator<Progress> {
  let now: Standing | undefined = pass;
  while (now !== undefined && (now.compared ?? 0) < now.total) {
    yield { done: now.compared ?? 0, total: now.total };
    now = await locked(ledger, pass, compareNext);
  }
  if (now === undefined || (now.indexedDone ?? 0) >= pass.done) return;

  const behind = await withNewlyFinished(ledger.db, pass.id);
  for (const [at, first] of behind.entries()) {
    yield { done: at * SEGMENT_RECORDS, total: Math.min(behind.length * SEGMENT_RECORDS, pass.total) };
    await locked(ledger, pass, (tx) => updateSegment(tx, pass, first));
  }
  await ledger.db
    .update(searchPasses)
    .set({ done: sql`greatest(done, ${pass.done})` })
    .where(eq(searchPasses.passId, pass.id));
}

/** Does nothing if the pass is no longer searched. Its row locks hold off a deletion, but no commit. */
function locked<T>(
  ledger: Ledger,
  pass: SearchedPass,
  work: (tx: Db, now: Standing) => Promise<T>,
): Promise<T | undefined> {
  return ledger.transaction(async (tx) => {
    // A segment lost to a crash is indexed again.
    await tx.execute(sql`
      set local work_mem = '64MB';
      set local synchronous_commit = off;
      set local enable_seqscan = off`);
    await tx.execute(sql`select pg_advisory_xact_lock(hashtextextended(${`search ${pass.jobId}`}, 1))`);
    await tx.execute(sql`select from stint.jobs where id = ${pass.jobId} for key share`);
    await tx.execute(sql`select from stint.passes where id = ${pass.id} for key share`);
    const now = (await searchedPasses(tx, [pass.jobId])).find(({ id }) => id === pass.id);
    return now && work(tx, now);
  });
}

async function compareNext(tx: Db, pass: Standing): Promise<Standing> {
  const from = pass.compared ?? 0;
  if (from >= pass.total) return pass;
  const compared = Math.min(from + SEGMENT_RECORDS, pass.total);
  const state = { stamp: pass.stamp, compared, done: pass.indexedDone ?? pass.done };
  await tx
    .insert(searchPasses)
    .values({ passId: pass.id, ...state })
    .onConflictDoUpdate({ target: searchPasses.passId, set: state });
  await updateSegment(tx, pass, from);
  if (compared === pass.total) await dropSuperseded(tx, pass);
  return { ...pass, compared, indexedDone: state.done };
}

/** Comes last, once the pass has taken over the segments that it shares with its forerunner. */
async function dropSuperseded(tx: Db, { id, jobId, kind, name, total }: Standing): Promise<void> {
  await tx.execute(sql`delete from stint.search_segments where pass_id = ${id} and first >= ${total}`);
  const dropped = await tx.execute(sql`
    delete from stint.search_passes where pass_id in (${supersededPasses(jobId)}
      and (kind = ${kind} and name is not distinct from ${name} or name is not null and name not in (
        select name from stint.passes where name is not null and revision_id = (select max(id) from stint.revisions where job_id = ${jobId}))))`);
  if (dropped.rowCount === 0) return;
  await tx.execute(sql`
    delete from stint.search_vectors where job_id = ${jobId} and key in (
      select key from stint.search_vectors where job_id = ${jobId}
      except
      select unnest(embedding_keys) from stint.search_segments where pass_id in (
        select passes.id from stint.passes join stint.revisions on revisions.id = revision_id where job_id = ${jobId}))`);
}

/** The first index of each segment that has fewer unfinished records than when it was built. */
async function withNewlyFinished(db: Db, passId: number): Promise<number[]> {
  const rows = await query<{ first: number }>(
    db,
    sql`
      select first from stint.search_segments
      where pass_id = ${passId} and pending > 0 and pending <> (
        select count(*) from stint.records
        where pass_id = ${passId} and index >= first and index < first + ${SEGMENT_RECORDS} and status = 'pending')
      order by first`,
  );
  return rows.map((row) => row.first);
}
