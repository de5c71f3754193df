/** A batch's results, read from the ledger in input order: the lines of results.jsonl, from any machine. */
import { setTimeout } from 'node:timers/promises';
import { usageError } from '../../core/errors.js';
import { hasRecords } from '../../core/jobs/kinds.js';
import { isAtRest } from '../../core/jobs/state.js';
import { revisionsOf } from '../../db/batch/export.js';
import { getRevision, latestRevision, type Revision } from '../../db/batch/passes.js';
import { readResults } from '../../db/batch/results.js';
import type { Db } from '../../db/postgres/query.js';
import type { JobStatus, Result } from '../../schema/jobs/status.js';
import { requireKindOf } from '../jobs/find.js';
import { POLL_EVERY, status, throughOutages } from '../jobs/watch.js';
import type { Session } from '../session.js';

interface ResultsOrder {
  /** The index of the first result. */
  from?: number;
  /** The latest, unless given. */
  revision?: number;
}

interface ResultsPage {
  revision: number;
  /** How many records the revision has. */
  total: number;
  results: Result[];
  /** The `from` of the next page, or null after the last record. */
  next: number | null;
}

/** A page ends before the first unfinished record, and at 2,000 results or 16 MB, so it may be short or empty. */
export async function resultsPage(
  session: Session,
  jobId: string,
  { from = 0, revision: wanted, limit }: ResultsOrder & { limit?: number } = {},
): Promise<ResultsPage> {
  const { db } = session.ledger;
  requireIndex(from);
  await requireKindOf(session, jobId, hasRecords);
  const revision = await findRevision(db, jobId, wanted);
  const { total } = revision.records;
  const results = await readPage(db, revision, from, limit);
  const next = from + results.length;
  return { revision: revision.number, total, results, next: next < total ? next : null };
}

/**
 * Pages of one revision, each read only when the one before has been taken. No connection is held between them.
 * Without `follow` it ends at the first unfinished record. With it, it waits for that record, and for a failed
 * one that is being retried, and throws `job-stopped` or `job-revised` if the wait would be in vain.
 */
export async function* streamResults(
  session: Session,
  jobId: string,
  order: ResultsOrder & { follow?: boolean; signal?: AbortSignal; onWait?(job: JobStatus): void } = {},
): AsyncGenerator<Result[]> {
  const { db } = session.ledger;
  const { follow, signal } = order;
  let { from = 0 } = order;
  requireIndex(from);
  await requireKindOf(session, jobId, hasRecords);
  const { id, number, records } = await findRevision(db, jobId, order.revision);

  async function read(): Promise<Result[]> {
    const revision = await latestRevision(db, jobId);
    const page = await readPage(db, { records }, from);
    const isRetrying = follow && revision.id === id && revision.retry !== undefined;
    const unsettled = isRetrying ? page.findIndex((result) => result.status === 'failed') : -1;
    return unsettled === -1 ? page : page.slice(0, unsettled);
  }

  // The status is read before the page that it judges, so an answer that lands between them is not missed.
  let before: JobStatus | undefined;
  while (from < records.total) {
    const page = await throughOutages(jobId, read, signal);
    from += page.length;
    if (page.length > 0) {
      before = undefined;
      yield page;
    } else if (!follow) return;
    else {
      if (before !== undefined) {
        requireProgress(before, number, from);
        order.onWait?.(before);
        await setTimeout(POLL_EVERY);
      }
      before = await throughOutages(jobId, () => status(session, jobId), signal);
    }
  }
}

export async function findRevision(db: Db, jobId: string, wanted: number | undefined): Promise<Revision> {
  const all = await revisionsOf(db, jobId);
  const found = wanted === undefined ? all.at(-1) : all.find(({ number }) => number === wanted);
  if (found !== undefined) return getRevision(db, found.id);
  throw usageError(
    'no-such-revision',
    `Job ${jobId} has no revision${wanted === undefined ? 's' : ` ${wanted}`}.`,
    `\`stint revisions ${jobId}\` lists those that it has.`,
  );
}

async function readPage(
  db: Db,
  { records }: Pick<Revision, 'records'>,
  from: number,
  limit?: number,
): Promise<Result[]> {
  return from >= records.total ? [] : readResults(db, records.id, from, limit);
}

function requireIndex(from: number): void {
  if (Number.isSafeInteger(from) && from >= 0) return;
  throw usageError('bad-options', `from: ${from} is not a record's index.`, 'Give a whole number from 0.');
}

function requireProgress(job: JobStatus, revision: number, index: number): void {
  if (job.revision !== revision) {
    throw usageError(
      'job-revised',
      `Job ${job.id} is now at revision ${job.revision}, so record ${index} of revision ${revision} stays unfinished.`,
      'Read the results of the new revision, from the start.',
    );
  }
  if (!isAtRest(job)) return;
  throw usageError(
    'job-stopped',
    `Job ${job.id} is ${job.state}, and record ${index} is unfinished. ${job.reason?.message ?? ''}`.trim(),
    `${job.reason?.remedy ?? 'Resume the job.'} Then read on from ${index}.`,
  );
}
