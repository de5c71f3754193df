/** A person's controls. Each changes the ledger, which is the truth, and then wakes the workflow. */

import { usageError } from '../../core/errors.js';
import { diskQueue } from '../../core/temporal/queues.js';
import { type Edit, insertCorrections } from '../../db/batch/corrections.js';
import { latestGeneration } from '../../db/batch/generations.js';
import { dropUnpublished, isDone, latestRevision } from '../../db/batch/passes.js';
import { getCheckpoint } from '../../db/jobs/checkpoints.js';
import { GO_ON, repairJob, resumeJob, retryJob } from '../../db/jobs/controls.js';
import { type Change, cancelJob, getJob, type Job, lockJob, pauseJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/connection.js';
import type { Options } from '../../schema/jobs/options.js';
import type { CheckpointReport } from '../../schema/jobs/status.js';
import type { Session } from '../session.js';
import { requireKind } from './find.js';
import { isGone } from './folders.js';
import { requireLimitsOf, requirePrices } from './limits.js';

/** Going on also writes the deleted folder of a job that has ended again. */
export async function resumption(session: Session, tx: Db, job: Job): Promise<Change> {
  const hasEnded = job.runState === 'cancelled' || (await latestGeneration(tx, job.id))?.sealed === true;
  const restore = job.kind === 'batch' && hasEnded && job.host === session.settings.host && isGone(job.out);
  return restore ? { ...GO_ON, rebuild: 'restore' } : GO_ON;
}

function requireFiles(job: Job): Job {
  if (job.kind !== 'sample') return job.kind === 'agent' ? job : requireKind(job, 'batch');
  throw usageError(
    'sample',
    `Job ${job.id} is a sample, which has no files.`,
    'Run the sample again: only what failed is sent.',
  );
}

function withLimits(job: Job, limits: Options): Options {
  requireLimitsOf(job.kind, limits);
  const options = { ...job.options, ...limits };
  requirePrices(options);
  return options;
}

export async function resume(session: Session, jobId: string, limits: Options): Promise<void> {
  await session.ledger.transaction(async (tx) => {
    const job = await lockJob(tx, jobId);
    await resumeJob(tx, job, { ...(await resumption(session, tx, job)), options: withLimits(job, limits) });
  });
  await session.wake(jobId);
}

/** Sends the failed records again; a stopped job then stops again. Returns how many; with none, does nothing. */
export async function retry(session: Session, jobId: string, limits: Options): Promise<number> {
  const count = await session.ledger.transaction(async (tx) => {
    const job = await lockJob(tx, jobId);
    if (job.kind !== 'probe') requireFiles(requireKind(job, 'batch'));
    return retryJob(tx, job, { ...(await resumption(session, tx, job)), options: withLimits(job, limits) });
  });
  if (count > 0) await session.wake(jobId);
  return count;
}

export async function pause(session: Session, jobId: string): Promise<void> {
  if (await pauseJob(session.ledger.db, jobId, null)) await session.wake(jobId);
}

/** Ends the job, keeping what it has done. Resuming it later buys nothing twice. */
export async function cancel(session: Session, jobId: string): Promise<void> {
  if (await cancelJob(session.ledger.db, jobId)) await session.wake(jobId);
}

/** Runs a full checkpoint now, which halts the job if it fails. */
export async function verify(session: Session, jobId: string): Promise<CheckpointReport> {
  const { ledger } = session;
  const { host, kind } = requireFiles(await getJob(ledger.db, jobId));
  const report = await getCheckpoint(
    ledger.db,
    await session.execute(kind === 'agent' ? 'verifyWorkspace' : 'verify', 'verify', [
      jobId,
      diskQueue(ledger.id, host),
    ]),
  );
  if (!report.ok) await session.wake(jobId);
  return report;
}

/**
 * Asks for the files to be copied aside and rebuilt. A job that a person paused or cancelled stays so.
 * Edits are to the published revision, so a later one, which the halt kept from starting, is set aside.
 */
export async function repair(
  session: Session,
  jobId: string,
  edits: Edit[] = [],
): Promise<{ setAside: boolean }> {
  const setAside = await session.ledger.transaction(async (tx) => {
    await repairJob(tx, await lockJob(tx, jobId));
    if (edits.length === 0) return false;
    await insertCorrections(tx, jobId, edits);
    if (!(await dropUnpublished(tx, jobId))) return false;
    // The person has replaced that revision's brief or input, so the rest of it is not bought.
    if (!isDone((await latestRevision(tx, jobId)).records)) await pauseJob(tx, jobId, null);
    return true;
  });
  await session.wake(jobId);
  return { setAside };
}
