/** A batch's results, read from the ledger in input order: the lines of results.jsonl, from any machine. */
import { usageError } from '../../core/errors.js';
import { hasResults } from '../../core/jobs/kinds.js';
import { isAtRest } from '../../core/jobs/state.js';
import { requireStepName } from '../../core/steps/compile.js';
import { inSnapshot, revisionsOf } from '../../db/batch/export.js';
import type { Pass } from '../../db/batch/passes.js';
import { getRevision, type Revision, resultsPass } from '../../db/batch/passes.js';
import { readRecords } from '../../db/batch/records.js';
import { readResults } from '../../db/batch/results.js';
import type { Db } from '../../db/postgres/query.js';
import type { JobStatus, Result } from '../../schema/jobs/status.js';
import { requireKindOf } from '../jobs/find.js';
import { status, throughOutages } from '../jobs/watch.js';
import type { Session } from '../session.js';
import { stepPass } from './steps.js';

interface ResultsOrder {
  /** The index of the first result. */
  from?: number;
  /** The latest, unless given. */
  revision?: number;
  /** The last, unless given. */
  step?: string;
  /** Give each result its row's input. */
  input?: boolean;
}

/** Inputs can be large, so a page that has them is shorter. */
const PAGE_WITH_INPUTS = 200;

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
  { from = 0, revision: wanted, step, input, limit }: ResultsOrder & { limit?: number } = {},
): Promise<ResultsPage> {
  requireIndex(from);
  await requireKindOf(session, jobId, hasResults);
  return inSnapshot(session.ledger, async (db) => {
    const revision = await findRevision(db, jobId, wanted);
    const pass = stepPass(revision, step);
    const { total } = pass;
    const results = await readPage(db, jobId, pass, { from, limit, input });
    const next = from + results.length;
    return { revision: revision.number, total, results, next: next < total ? next : null };
  });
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
  const { follow, signal } = order;
  let { from = 0 } = order;
  requireIndex(from);
  await requireKindOf(session, jobId, hasResults);
  const { id, number, steps } = await findRevision(session.ledger.db, jobId, order.revision);
  requireStepName(order.step, steps);
  let total = Number.POSITIVE_INFINITY;
  let readPassId: number | undefined;

  // In a snapshot, since a later revision may take this one's rows over at any moment.
  async function read(db: Db): Promise<Result[]> {
    // A step has no pass until the one before it is done, and gets a new one when that is retried.
    const revision = await getRevision(db, id);
    const pass =
      order.step === undefined
        ? resultsPass(revision)
        : revision.passes.find(({ name }) => name === order.step);
    const retried = follow ? revision.retry?.step : undefined;
    if (pass === undefined || (retried ?? pass.step) < pass.step) return [];
    if ((readPassId ?? pass.id) !== pass.id)
      throw usageError(
        'job-revised',
        `A retry or a correction has changed the rows of ${pass.name}.`,
        'Read the results again, from the start.',
      );
    total = pass.total;
    const page = await readPage(db, jobId, pass, { from, input: order.input });
    if (page.length > 0) readPassId = pass.id;
    const unsettled = retried === pass.step ? page.findIndex((result) => result.status === 'failed') : -1;
    return unsettled === -1 ? page : page.slice(0, unsettled);
  }

  // The status is read before the page that it judges, so an answer that lands between them is not missed.
  let before: JobStatus | undefined;
  const untilDue = session.polling.follow(jobId, signal);
  while (from < total) {
    const page = await throughOutages(jobId, () => inSnapshot(session.ledger, read), signal);
    from += page.length;
    if (page.length > 0) {
      before = undefined;
      yield page;
    } else if (!follow || from >= total) return;
    else {
      if (before !== undefined) {
        requireProgress(before, number, from);
        order.onWait?.(before);
        await untilDue();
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
  jobId: string,
  pass: Pass,
  { from, limit, input }: { from: number; limit?: number; input?: boolean },
): Promise<Result[]> {
  if (from >= pass.total) return [];
  if (!input) return readResults(db, pass, from, limit);
  const results = await readResults(db, pass, from, Math.min(limit ?? PAGE_WITH_INPUTS, PAGE_WITH_INPUTS));
  const rows = await readRecords(
    db,
    jobId,
    pass,
    results.map(({ index }) => index),
  );
  return rows.map(({ text, fields }, at) => ({ ...(results[at] as Result), input: { text, fields } }));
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
