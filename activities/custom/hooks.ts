/**
 * A hook follows the ledger behind a cursor of its own, as publishing does. The cursor moves after the hook
 * returns, so a crash between the two repeats a call and never drops one.
 */

import { isGoing } from '../../core/jobs/state.js';
import { type Generation, latestGeneration } from '../../db/batch/generations.js';
import { getRevision, resultsPass } from '../../db/batch/passes.js';
import { readResults } from '../../db/batch/results.js';
import {
  advanceDelivery,
  type Delivery,
  deliveriesOf,
  type Holding,
  holdDelivery,
  releaseDelivery,
} from '../../db/jobs/deliveries.js';
import { getJob, type Job, setWaiting } from '../../db/jobs/jobs.js';
import { readStatus } from '../../db/jobs/status.js';
import type { Db, Ledger } from '../../db/postgres/query.js';
import { type CustomHook, traceOf, within } from './code.js';
import { demandOfBatch, routeOrWait } from './route.js';

const PAGE_RESULTS = 200;
const RENEW_EVERY = 1000;

interface DeliveryContext {
  db: Db;
  holding: Holding;
  hook: CustomHook;
  /** Once aborted, no further page is begun. */
  enough: AbortSignal;
  log(line: string): void;
}

class HookFailure extends Error {}

/** Gives a hook whatever it has not had of a job, unless another worker is doing so. */
export async function deliver(context: DeliveryContext): Promise<void> {
  const { db, holding, log } = context;
  const delivery = await holdDelivery(db, holding);
  if (delivery === undefined) return;
  const lost = new AbortController();
  const renew = async (): Promise<void> => {
    if (!(await advanceDelivery(db, holding).catch(() => true))) lost.abort();
  };
  const renewing = setInterval(renew, RENEW_EVERY);
  let failed = false;
  try {
    await catchUp(context, delivery, (work) =>
      within(context.hook, lost.signal, work).catch((cause: unknown) => {
        throw new HookFailure(traceOf(cause));
      }),
    );
  } catch (error) {
    if (!(error instanceof HookFailure)) throw error;
    failed = true;
    log(
      `The hook ${holding.hook} failed on job ${holding.jobId}, and will be called again. ${error.message}`,
    );
  } finally {
    clearInterval(renewing);
    await releaseDelivery(db, holding, failed);
  }
}

export function hasStopped(job: Job): boolean {
  return job.settled && !isGoing(job);
}

type Call = (work: (signal: AbortSignal) => unknown) => Promise<unknown>;

async function catchUp(context: DeliveryContext, delivery: Delivery, call: Call): Promise<void> {
  const { db, holding, hook } = context;
  // The job is read before its results, so a stop is never told ahead of a result that came before it.
  const job = await getJob(db, holding.jobId);
  // A halt puts the ledger's results in doubt, so they wait for the repair.
  const generation = job.halted ? undefined : await latestGeneration(db, job.id);
  if (generation !== undefined && !(await giveResults(context, delivery, generation, call))) return;

  if (!hasStopped(job) || delivery.epoch === job.epoch) return;
  const status = await readStatus(db, job.id);
  if ((await getJob(db, job.id)).epoch !== job.epoch) return;
  await call((signal) => hook.onStop?.(status, { signal }));
  await advanceDelivery(db, holding, { epoch: job.epoch, failures: 0 });
}

/** Whether the hook has had every result that there is so far. */
async function giveResults(
  { db, holding, hook, enough }: DeliveryContext,
  delivery: Delivery,
  { id: generationId, revisionId }: Generation,
  call: Call,
): Promise<boolean> {
  const found = await getRevision(db, revisionId);
  const [revision, records] = [found.number, resultsPass(found)];
  if (records === undefined) return true;
  if (hook.onResults === undefined)
    return advanceDelivery(db, holding, { generationId, cursor: records.total });
  for (let cursor = cursorIn(delivery, generationId); cursor < records.total; ) {
    const results = await readResults(db, records, cursor, PAGE_RESULTS);
    if (results.length === 0) break;
    if (enough.aborted) return false;
    cursor += results.length;
    await call((signal) => hook.onResults?.(results, { job: holding.jobId, revision, signal }));
    if (!(await advanceDelivery(db, holding, { generationId, cursor, failures: 0 }))) return false;
  }
  return true;
}

function cursorIn(delivery: Delivery | undefined, generationId: number): number {
  return delivery?.generationId === generationId ? delivery.cursor : 0;
}

/** A batch is complete only when its hooks have every result. Null if they do, or else the seconds to wait. */
export async function waitForHooks(
  ledger: Ledger,
  job: Job,
  generationId: number,
  total: number,
): Promise<number | null> {
  const { db } = ledger;
  if (job.options.hooks === undefined) return null;
  const all = await deliveriesOf(db, job.id);
  const behind = job.options.hooks.flatMap((hook) => {
    const delivery = all.find((each) => each.hook === hook);
    const cursor = cursorIn(delivery, generationId);
    return cursor < total ? [{ hook, cursor, isFailing: (delivery?.failures ?? 0) > 0 }] : [];
  });
  if (behind.length === 0) return null;
  if ((await routeOrWait(ledger, job, demandOfBatch(job))) === null) return 30;

  const failing = behind.find(({ isFailing }) => isFailing);
  const reason = failing && {
    code: 'hook-failing',
    message: `The hook ${failing.hook} fails on the results from record ${failing.cursor}.`,
    remedy: "Its worker's log has the error. It is being called again; remove the cause.",
  };
  await setWaiting(db, job.id, job.epoch, reason ?? null);
  const left = total - Math.min(...behind.map(({ cursor }) => cursor));
  return Math.min(10, (failing ? 2 : 0.5) + left / 5000);
}
