/** How a job's workers agree on its pace: its automatic concurrency, and the prompt cache. */
import { eq, getTableColumns, sql } from 'drizzle-orm';
import { concurrencyOf, growthLimit } from '../../core/calls/concurrency.js';
import type { Throttle } from '../../schema/calls/rates.js';
import type { Job } from '../jobs/jobs.js';
import type { Db } from '../postgres/query.js';
import { paces } from '../tables/work.js';

const THROTTLE_SHOWN_FOR = 2000;

/** What a worker reports about a job when it renews its leases. */
export interface PaceReport {
  /** The concurrency that the account's limits call for, if it knows them. */
  concurrency: number | null;
  throttle: Throttle | null;
  /** The prompt cache needs no more warming. */
  warm: boolean;
}

interface Pace {
  concurrency: number;
  /** The one worker that may call until the prompt cache is warm; then null. */
  warmer: string | null;
}

async function readRow(
  db: Db,
  jobId: string,
): Promise<(typeof paces.$inferSelect & { now: Date }) | undefined> {
  const columns = { ...getTableColumns(paces), now: sql`now()`.mapWith(paces.grownAt) };
  return (await db.select(columns).from(paces).where(eq(paces.jobId, jobId)))[0];
}

export async function readPace(
  db: Db,
  job: Job,
): Promise<{ concurrency: number; throttle: Throttle | null }> {
  const row = await readRow(db, job.id);
  if (row?.epoch !== job.epoch) return { concurrency: concurrencyOf(job.options, 0), throttle: null };
  const fresh = row.now.getTime() - row.throttledAt.getTime() < THROTTLE_SHOWN_FOR;
  return { concurrency: concurrencyOf(job.options, row.concurrency), throttle: fresh ? row.throttle : null };
}

/** Merges a worker's report. Each epoch starts with a cold cache and the default concurrency. Lock the job first. */
export async function updatePace(
  tx: Db,
  job: Job,
  { worker, workers }: { worker: string; workers: string[] },
  news: PaceReport,
): Promise<Pace> {
  const found = await readRow(tx, job.id);
  const row = found?.epoch === job.epoch ? found : undefined;
  const before = concurrencyOf(job.options, row?.concurrency);
  const most = growthLimit(before, row === undefined ? 0 : row.now.getTime() - row.grownAt.getTime());
  const grown = Math.min(most, news.concurrency ?? row?.concurrency ?? 0);
  const warm = news.warm || row?.warmer === null;
  const warmer = warm ? null : (workers.find((member) => member === row?.warmer) ?? worker);

  if (row?.concurrency !== grown || row.warmer !== warmer || news.throttle !== null) {
    const change = {
      epoch: job.epoch,
      concurrency: grown,
      warmer,
      ...(grown > before ? { grownAt: sql`now()` } : {}),
      ...(news.throttle !== null || row === undefined
        ? { throttle: news.throttle, throttledAt: sql`now()` }
        : {}),
    };
    await tx
      .insert(paces)
      .values({ jobId: job.id, ...change })
      .onConflictDoUpdate({ target: paces.jobId, set: change });
  }
  return { concurrency: concurrencyOf(job.options, grown), warmer };
}
