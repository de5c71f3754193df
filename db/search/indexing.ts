/**
 * The index catches up when a worker is idle and when it is searched, so submitting and running pay nothing
 * for it. It does so a page to a transaction: whoever is interrupted keeps what they have indexed, and those
 * who meet share the work. Each page is read from the ledger under the job's indexing lock, so an older reading
 * never replaces a newer.
 */
import { eq, type SQL, sql } from 'drizzle-orm';
import { hasRecords, kindsWhere } from '../../core/jobs/kinds.js';
import { type Db, type Ledger, query } from '../postgres/query.js';
import { searchPasses } from '../tables/search.js';
import { deleteUnused, type SearchedPass, updateEntries } from './entries.js';
import { WORDS_VERSION } from './words.js';

const PAGE_RECORDS = 1000;

/** A pass as the ledger has it, and how far the index has got with it. */
export interface Standing extends SearchedPass {
  total: number;
  done: number;
  stamp: string;
  /** Null until a first page is indexed under this stamp. */
  compared: number | null;
  indexedDone: number | null;
}

interface Progress {
  job: string;
  done: number;
  total: number;
}

export type OnIndexing = (progress: Progress) => void;

const LATEST_REVISION: SQL = sql`(select id from stint.revisions where job_id = jobs.id order by number desc limit 1)`;

/** The searched passes of the jobs that meet a condition: those of each one's latest revision. */
export function standings(ofJobs: SQL): SQL {
  return sql`
    with pass as (
      select passes.id, jobs.id as "jobId", passes.kind, passes.name, total, ok + duplicate + empty + skipped + failed as done,
        concat_ws(' ', ${WORDS_VERSION}::int, total, (select max(id) from stint.generations where job_id = jobs.id)) as stamp
      from stint.jobs join stint.passes on revision_id = ${LATEST_REVISION}
      where passes.kind in ('records', 'rows', 'groups') and jobs.kind in ${kindsWhere(hasRecords)} and ${ofJobs}
    )
    select pass.*, indexed.compared, indexed.done as "indexedDone"
    from pass left join stint.search_passes indexed on indexed.pass_id = pass.id and indexed.stamp = pass.stamp
    order by pass.id`;
}

/** Of one job, or of every job. */
export function searchedPasses(db: Db, jobId: string | undefined): Promise<Standing[]> {
  return query<Standing>(db, standings(jobId === undefined ? sql`true` : sql`jobs.id = ${jobId}`));
}

/**
 * Yields before each page, when nothing is locked, and may be left there. At its end the index has all that the
 * pass had when `pass` was read, unless the pass has been superseded.
 */
export async function* indexPages(ledger: Ledger, pass: Standing): AsyncGenerator<Progress> {
  let now: Standing | undefined = pass;
  while (now !== undefined && (now.compared ?? 0) < now.total) {
    yield { job: pass.jobId, done: now.compared ?? 0, total: now.total };
    now = await locked(ledger, pass, comparePage);
  }
  if (now === undefined || (now.indexedDone ?? 0) >= pass.done) return;

  const finished = await newlyFinished(ledger.db, pass.id);
  for (let at = 0; at < finished.length; at += PAGE_RECORDS) {
    yield { job: pass.jobId, done: at, total: finished.length };
    await locked(ledger, pass, (tx) => updateEntries(tx, pass, finished.slice(at, at + PAGE_RECORDS)));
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
    // A page lost to a crash is indexed again.
    await tx.execute(sql`
      set local work_mem = '64MB';
      set local synchronous_commit = off;
      set local enable_seqscan = off`);
    await tx.execute(sql`select pg_advisory_xact_lock(hashtextextended(${`search ${pass.jobId}`}, 1))`);
    await tx.execute(sql`select from stint.jobs where id = ${pass.jobId} for key share`);
    await tx.execute(sql`select from stint.passes where id = ${pass.id} for key share`);
    const now = (await searchedPasses(tx, pass.jobId)).find(({ id }) => id === pass.id);
    return now && work(tx, now);
  });
}

async function comparePage(tx: Db, pass: Standing): Promise<Standing> {
  const from = pass.compared ?? 0;
  if (from >= pass.total) return pass;
  const compared = Math.min(from + PAGE_RECORDS, pass.total);
  // New words are merged into the index in bulk. Every search reads those that wait, so the last page merges them.
  if (compared < pass.total) await tx.execute(sql`set local gin_pending_list_limit = '16MB'`);
  const state = { stamp: pass.stamp, compared, done: pass.indexedDone ?? pass.done };
  await tx
    .insert(searchPasses)
    .values({ passId: pass.id, ...state })
    .onConflictDoUpdate({ target: searchPasses.passId, set: state });
  await updateEntries(
    tx,
    pass,
    Array.from({ length: compared - from }, (_, offset) => from + offset),
  );
  if (compared === pass.total) await dropSuperseded(tx, pass);
  return { ...pass, compared, indexedDone: state.done };
}

/** Comes last, once the pass has taken over the documents that it shares with its forerunner. */
async function dropSuperseded(tx: Db, { jobId, kind, name }: SearchedPass): Promise<void> {
  const dropped = await tx.execute(sql`
    delete from stint.search_passes where pass_id in (
      select passes.id from stint.passes join stint.revisions on revisions.id = revision_id
      where job_id = ${jobId} and revision_id < (select max(id) from stint.revisions where job_id = ${jobId})
        and (kind = ${kind} and name is not distinct from ${name} or name is not null and name not in (
          select name from stint.passes where name is not null and revision_id = (select max(id) from stint.revisions where job_id = ${jobId}))))`);
  if (dropped.rowCount !== 0) await deleteUnused(tx, sql`job_id = ${jobId}`);
}

async function newlyFinished(db: Db, passId: number): Promise<number[]> {
  const rows = await query<{ index: number }>(
    db,
    sql`
      select index from stint.search_entries where pass_id = ${passId} and pending
      intersect
      select index from stint.records where pass_id = ${passId} and status <> 'pending'
      order by 1`,
  );
  return rows.map((row) => row.index);
}
