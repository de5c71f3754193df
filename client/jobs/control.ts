/** A person's controls. Each changes the ledger, and then wakes the workflow. */

import type { ControlOrder } from '../../core/jobs/controls.js';
import { hasFolder, KINDS, requireKind } from '../../core/jobs/kinds.js';
import { diskQueue } from '../../core/temporal/queues.js';
import { type Edit, insertCorrections } from '../../db/batch/corrections.js';
import { dropUnpublished, isDone, latestRevision } from '../../db/batch/passes.js';
import { getCheckpoint } from '../../db/jobs/checkpoints.js';
import type { ControlOutcome } from '../../db/jobs/controls.js';
import { applyControl } from '../../db/jobs/controls.js';
import { getJob, lockJob, pauseJob } from '../../db/jobs/jobs.js';
import type { Options } from '../../schema/jobs/options.js';
import type { CheckpointReport } from '../../schema/jobs/status.js';
import type { WorkflowType } from '../../schema/temporal/dashboard.js';
import type { Session } from '../session.js';

export async function sendControl(
  session: Session,
  jobId: string,
  order: ControlOrder,
): Promise<ControlOutcome> {
  const outcome = await session.ledger.transaction(async (tx) =>
    applyControl(tx, await lockJob(tx, jobId), order, session.settings.host),
  );
  if (outcome.isChanged) await session.wake(jobId);
  return outcome;
}

export async function resume(session: Session, jobId: string, limits: Options): Promise<void> {
  await sendControl(session, jobId, { name: 'resume', limits });
}

/** Sends the failed records again; a stopped job then stops again. Returns how many; with none, does nothing. */
export async function retry(session: Session, jobId: string, limits: Options): Promise<number> {
  return (await sendControl(session, jobId, { name: 'retry', limits })).retried;
}

export async function pause(session: Session, jobId: string): Promise<void> {
  await sendControl(session, jobId, { name: 'pause' });
}

/** Ends the job, keeping what it has done. Resuming it later repeats no finished call. */
export async function cancel(session: Session, jobId: string): Promise<void> {
  await sendControl(session, jobId, { name: 'cancel' });
}

const VERIFY_WORKFLOWS: Record<WorkflowType, string> = { batch: 'verify', agent: 'verifyWorkspace' };

/** Runs a full checkpoint now, which halts the job if it fails. */
export async function verify(session: Session, jobId: string): Promise<CheckpointReport> {
  const { ledger } = session;
  const { host, kind } = requireKind(await getJob(ledger.db, jobId), hasFolder);
  const report = await getCheckpoint(
    ledger.db,
    await session.execute(VERIFY_WORKFLOWS[KINDS[kind].workflow], 'verify', [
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
    await applyControl(tx, await lockJob(tx, jobId), { name: 'repair' }, session.settings.host);
    if (edits.length === 0) return false;
    await insertCorrections(tx, jobId, edits);
    if (!(await dropUnpublished(tx, jobId))) return false;
    // The person has replaced that revision's brief or input, so the job pauses instead of paying for the rest of it.
    if (!isDone((await latestRevision(tx, jobId)).records)) await pauseJob(tx, jobId, null);
    return true;
  });
  await session.wake(jobId);
  return { setAside };
}
