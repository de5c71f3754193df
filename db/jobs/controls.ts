/** What a person's controls do to the ledger, whichever way they arrive. The caller has locked the job. */
import { and, eq } from 'drizzle-orm';
import { requireNewest } from '../agent/controls.js';
import { isDone, latestRevision } from '../batch/passes.js';
import { queueRetry } from '../batch/retries.js';
import type { Db } from '../postgres/connection.js';
import { controls } from '../tables/controls.js';
import { type Change, interruptJob, type Job } from './jobs.js';

/** "Go on." If a discrepancy is still there, the checkpoint halts the job again. */
export const GO_ON: Change = { runState: 'running', reason: null, halted: false, afterRetry: null };

/** The failures that paused a job were most likely not the records' fault, so going on sends them again. */
export async function retryIfFailing(tx: Db, { id, reason }: Job): Promise<void> {
  if (['early-failures', 'repeated-failures', 'endpoint-rejects'].includes(reason?.code ?? ''))
    await queueRetry(tx, await latestRevision(tx, id));
}

export async function resumeJob(tx: Db, job: Job, change: Change): Promise<void> {
  // A finished agent has nothing to write again, and its workspace is its owner's to change.
  const stays = job.kind === 'agent' && job.runState === 'complete';
  if (job.kind === 'agent' && !stays) await requireNewest(tx, job);
  await retryIfFailing(tx, job);
  await interruptJob(tx, job.id, {
    ...GO_ON,
    ...change,
    ...(stays && { runState: 'complete' }),
    // A retry that was stopped part of the way goes on as a retry.
    afterRetry: job.afterRetry,
  });
}

/** Sends the failed records again; a stopped job then stops again. Returns how many; with none, does nothing. */
export async function retryJob(tx: Db, job: Job, change: Change): Promise<number> {
  const revision = await latestRevision(tx, job.id);
  const queued = await queueRetry(tx, revision);
  const stopped = job.runState === 'paused' || job.runState === 'cancelled' ? job.runState : job.afterRetry;
  const afterRetry = isDone(revision.records) ? null : stopped;
  if (queued > 0) await interruptJob(tx, job.id, { ...GO_ON, ...change, afterRetry });
  return queued;
}

/** Asks for a batch's files to be copied aside and rebuilt. A job that a person paused or cancelled stays so. */
export async function repairJob(tx: Db, { id, runState }: Job): Promise<void> {
  // A complete job has nothing left to buy, and is called complete again only after a checkpoint.
  await interruptJob(tx, id, {
    rebuild: 'repair',
    halted: false,
    runState: runState === 'complete' ? 'running' : runState,
  });
}

type ControlRow = typeof controls.$inferSelect;

export async function findControl(db: Db, jobId: string, id: string): Promise<ControlRow | undefined> {
  const same = and(eq(controls.jobId, jobId), eq(controls.id, id));
  return (await db.select().from(controls).where(same))[0];
}

export async function insertControl(tx: Db, control: typeof controls.$inferInsert): Promise<void> {
  await tx.insert(controls).values(control);
}
