/** A person's controls. Each changes the ledger, which is the truth, and then wakes the workflow. */

import { getCheckpoint } from '../db/checkpoints.js';
import type { Db } from '../db/connection.js';
import { type Edit, insertCorrections } from '../db/corrections.js';
import { latestGeneration } from '../db/generations.js';
import { type Change, cancelJob, getJob, interruptJob, type Job, lockJob, pauseJob } from '../db/jobs.js';
import { dropUnpublished, isDone, latestRevision } from '../db/passes.js';
import { queueRetry } from '../db/retries.js';
import { usageError } from '../schema/errors.js';
import type { Options } from '../schema/options.js';
import { diskQueue } from '../schema/queues.js';
import type { CheckpointReport } from '../schema/status.js';
import { requireKind } from './find.js';
import { isGone } from './folders.js';
import type { Session } from './session.js';
import { requireLimitsOf, requirePrices } from './set.js';

/** "Go on." If a discrepancy is still there, the checkpoint halts the job again. */
export async function resumption(session: Session, tx: Db, job: Job): Promise<Change> {
  const hasEnded = job.course === 'cancelled' || (await latestGeneration(tx, job.id))?.sealed === true;
  const restore = job.kind !== 'agent' && hasEnded && job.host === session.settings.host && isGone(job.out);
  return {
    course: 'running',
    reason: null,
    halted: false,
    afterRetry: null,
    ...(restore ? { rebuild: 'restore' } : {}),
  };
}

function requireFiles(job: Job): Job {
  if (job.kind !== 'sample') return job;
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
    // A finished agent has nothing to write again, and its workspace is its owner's to change.
    const stays = job.kind === 'agent' && job.course === 'complete';
    await interruptJob(tx, jobId, {
      ...(await resumption(session, tx, job)),
      ...(stays && { course: 'complete' }),
      // A retry that was stopped part of the way goes on as a retry.
      afterRetry: job.afterRetry,
      options: withLimits(job, limits),
    });
  });
  await session.wake(jobId);
}

/** Sends the failed records again; a stopped job then stops again. Returns how many; with none, does nothing. */
export async function retry(session: Session, jobId: string, limits: Options): Promise<number> {
  const count = await session.ledger.transaction(async (tx) => {
    const job = requireFiles(requireKind(await lockJob(tx, jobId), 'batch'));
    const revision = await latestRevision(tx, jobId);
    const queued = await queueRetry(tx, revision);
    const stopped = job.course === 'paused' || job.course === 'cancelled' ? job.course : job.afterRetry;
    const afterRetry = isDone(revision.records) ? null : stopped;
    const change = { ...(await resumption(session, tx, job)), afterRetry, options: withLimits(job, limits) };
    if (queued > 0) await interruptJob(tx, jobId, change);
    return queued;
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
    const { course } = await lockJob(tx, jobId);
    // A complete job has nothing left to buy, and is called complete again only after a checkpoint.
    await interruptJob(tx, jobId, {
      rebuild: 'repair',
      halted: false,
      course: course === 'complete' ? 'running' : course,
    });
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
