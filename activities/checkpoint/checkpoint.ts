import { setTimeout } from 'node:timers/promises';
import { serviceError } from '../../core/errors.js';
import { saveFileSegments } from '../../db/batch/file-segments.js';
import { type Cursors, latestGeneration, markChecked, readCursors } from '../../db/batch/generations.js';
import { insertCheckpoint, latestCheckpoint } from '../../db/jobs/checkpoints.js';
import { getJob, inEpoch, interruptJob, lockJob, updateJob } from '../../db/jobs/jobs.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { CheckpointReport, Trigger } from '../../schema/jobs/status.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import type { Services } from '../services.js';
import { type Comparison, compare, resumesByHashes } from './compare.js';

/**
 * Compares the ledger with the disk, keeps the report, and halts the job on a discrepancy.
 * Null if the files were being rewritten, or the folder was moved, so that there was nothing to compare.
 */
export async function checkpoint(
  ledger: Ledger,
  jobId: string,
  trigger: Trigger,
): Promise<CheckpointReport | null> {
  const cursors = await readCursors(ledger.db, jobId);
  if (cursors === undefined || cursors.generation.replaces !== null) return null;
  const job = await getJob(ledger.db, jobId);
  return record(ledger, cursors, await compare(ledger.db, job, cursors, trigger), job.out);
}

/** Keeps a checkpoint's findings, unless what it looked at has been superseded meanwhile. */
export async function record(
  ledger: Ledger,
  cursors: Cursors,
  { findings, segments }: Comparison,
  out: string,
): Promise<CheckpointReport | null> {
  const { jobId, id } = cursors.generation;
  return ledger.transaction(async (tx) => {
    const job = await lockJob(tx, jobId);
    if (job.out !== out || (await latestGeneration(tx, jobId))?.id !== id) return null;
    const report = await insertCheckpoint(tx, jobId, findings);
    if (report.ok) {
      await markChecked(tx, cursors);
      await saveFileSegments(tx, id, segments);
    } else if (!job.halted && job.rebuild !== 'repair') {
      // A pending repair will fix these discrepancies, so it needs no halt.
      await interruptJob(tx, jobId, { halted: true });
    }
    return report;
  });
}

/** The checkpoint that must pass in each epoch before any stint starts. It reads every byte of the files. */
export async function checkpointBeforeWork({ ledger }: Services, { jobId, epoch }: JobEpoch): Promise<void> {
  const job = await getJob(ledger.db, jobId);
  if (job.epoch !== epoch) return;
  const report = await checkpoint(ledger, jobId, job.checkedEpoch === 0 ? 'start' : 'resume');
  if (report?.ok) await updateJob(ledger.db, jobId, { checkedEpoch: epoch }, inEpoch(epoch));
}

/**
 * Reads what has been published since the last checkpoint, and the size of every file. If the job resumed by hashes,
 * the first of these is a full one, so that the ledger is audited beside the calls and not before them.
 */
export async function checkIncrement({ ledger }: Services, { jobId, epoch }: JobEpoch): Promise<void> {
  const generation = await latestGeneration(ledger.db, jobId);
  if (generation === undefined || generation.checked >= generation.cursor) return;
  if ((await getJob(ledger.db, jobId)).epoch !== epoch) return;
  const isAudit =
    resumesByHashes(generation) && (await latestCheckpoint(ledger.db, jobId))?.trigger === 'resume';
  await checkpoint(ledger, jobId, isAudit ? 'audit' : 'periodic');
}

export async function verify({ ledger }: Services, jobId: string): Promise<number> {
  for (const giveUpAt = Date.now() + 60_000; Date.now() < giveUpAt; await setTimeout(200)) {
    const report = await checkpoint(ledger, jobId, 'verify');
    if (report !== null) return report.id;
    // A rewrite that would overwrite a file that Stint did not write stays unfinished until a person acts.
    const last = (await getJob(ledger.db, jobId)).halted ? await latestCheckpoint(ledger.db, jobId) : null;
    if (last !== null) return last.id;
  }
  throw serviceError('rewriting', "The job's files are being rewritten.", 'Verify it again in a while.');
}
