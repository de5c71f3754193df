import { rm } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { codeOf, messageOf, type StintError, serviceError, usageError } from '../../core/errors.js';
import { hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import { isGoing } from '../../core/jobs/state.js';
import { diskQueue } from '../../core/temporal/queues.js';
import { counted } from '../../core/text/counts.js';
import { membersOf } from '../../db/agent/fleet.js';
import { anyWorkerOn } from '../../db/hosts/workers.js';
import {
  type AnswerCounts,
  lockForDeletion,
  markBeingDeleted,
  removeJob,
  type StoredTotals,
  storedTotalsOf,
} from '../../db/jobs/deletion.js';
import { cancelJob, getJob, type Job, listJobs, lockJob } from '../../db/jobs/jobs.js';
import { countStints } from '../../db/jobs/leases.js';
import { readSchedules } from '../../db/jobs/schedules.js';
import { withoutQuery } from '../../db/postgres/connection.js';
import type { Db } from '../../db/postgres/query.js';
import { openShipments } from '../../db/shipments/shipments.js';
import type { JobKind } from '../../schema/jobs/status.js';
import type { Session } from '../session.js';
import { parseCacheOf } from './folders.js';
import { removeSchedule } from './schedules.js';

const TIMEOUT_MS = 30_000;
const POLL_EVERY = 100;
const GRPC_NOT_FOUND = 5;
const LOCK_TIMED_OUT = '55P03';

export interface DeletionPlan extends StoredTotals {
  job: string;
  kind: JobKind;
  /** The output folder or the workspace, which is never touched. */
  out: string;
  /** It is making calls, and will be cancelled first. */
  active: boolean;
  /** Message Batches at the provider, which will be cancelled too. */
  shipments: number;
  /** It has a schedule, which goes with it. */
  scheduled: boolean;
}

export interface Deletion extends Omit<DeletionPlan, 'active' | 'shipments'> {
  answers: AnswerCounts;
  /** Whether an agent's snapshots of its workspace were removed. */
  snapshots: boolean;
  /** The ids of samples made for the same folder: jobs of their own, which hold some of the same records. */
  samples: string[];
  /** What `force` left behind. */
  warnings: string[];
}

interface DeleteOptions {
  /** Delete even with calls in flight, unfinished Message Batches or unreachable services. */
  force?: boolean;
}

/** What `deleteJob` would remove. */
export async function planDeletion({ ledger: { db } }: Session, jobId: string): Promise<DeletionPlan> {
  const job = await getJob(db, jobId);
  const { kind, out } = job;
  const active = isGoing(job);
  const shipments = (await openShipments(db, jobId)).length;
  const scheduled = (await readSchedules(db, jobId)).length > 0;
  return { job: jobId, kind, out, active, shipments, scheduled, ...(await storedTotalsOf(db, jobId)) };
}

/**
 * Cancels a job, and removes it with all that is stored for it and that no other job uses. The ledger's rows
 * go last, so a deletion that fails part of the way leaves a cancelled job, which can be deleted again.
 */
export async function deleteJob(
  session: Session,
  jobId: string,
  { force = false }: DeleteOptions = {},
): Promise<Deletion> {
  const { parentId } = await getJob(session.ledger.db, jobId);
  if (parentId !== null)
    throw usageError(
      'fleet-member',
      `Job ${jobId} is an agent of job ${parentId}, whose results and spend it is part of.`,
      `Cancel it, or delete job ${parentId}.`,
    );
  const warnings: string[] = [];
  const reportProblem: ReportProblem = (problem) => {
    const remedy = 'Try again once that is resolved, or add --force to delete it regardless.';
    if (!force) throw notDeleted(jobId, problem, remedy);
    warnings.push(problem);
  };
  const scheduled = (await readSchedules(session.ledger.db, jobId)).length > 0;
  // First, so that no run starts the job again.
  if (scheduled)
    await removeSchedule(session, jobId).catch((error: unknown) =>
      reportProblem(`Its schedule is still in Temporal: ${messageOf(error)}`),
    );
  await stopAndWait(session, jobId, force);
  for (const { id } of await membersOf(session.ledger.db, jobId)) await stopAndWait(session, id, force);
  for (const { id, options } of await listJobs(session.ledger.db))
    if (options.quotes?.includes(jobId)) warnings.push(...(await deleteJob(session, id, { force })).warnings);
  try {
    return {
      ...(await session.ledger.transaction((tx) => remove(session, tx, jobId, reportProblem))),
      scheduled,
      warnings,
    };
  } catch (error) {
    if (codeOf(withoutQuery(error)) !== LOCK_TIMED_OUT) throw error;
    throw notDeleted(
      jobId,
      'It is being indexed for search, or a job is being submitted and may take its answers.',
      'Delete it again when that is done.',
    );
  }
}

/** Throws, or with `force` notes the problem and returns. */
type ReportProblem = (problem: string) => void;

async function remove(
  session: Session,
  tx: Db,
  jobId: string,
  reportProblem: ReportProblem,
): Promise<Omit<Deletion, 'scheduled' | 'warnings'>> {
  const { kind, host, out } = await getJob(tx, jobId);
  await lockForDeletion(tx, { host, out }, TIMEOUT_MS);
  const job = await lockJob(tx, jobId);
  if (job.runState !== 'cancelled' && job.runState !== 'complete')
    throw notDeleted(jobId, 'It was started again meanwhile.', 'Delete it again.');
  let snapshots = hasWorkspace(KINDS[kind]);
  for (const each of [job, ...(await membersOf(tx, jobId))]) {
    for (const problem of await unfinishedWork(tx, each.id)) reportProblem(problem);
    // Snapshots are removed after the workflow, since a workflow can be restarted if deletion fails, but snapshots cannot
    // be recovered.
    await removeWorkflow(session, each).catch((error: unknown) =>
      reportProblem(`Its workflow is still in Temporal: ${messageOf(error)}`),
    );
    const left = hasWorkspace(KINDS[each.kind]) ? await removeSnapshots(session, tx, each) : null;
    if (left === null) continue;
    snapshots = false;
    reportProblem(`Its snapshots are still in agents/${each.id} under STINT_HOME on ${host}: ${left}`);
  }

  const stored = await storedTotalsOf(tx, jobId);
  if (KINDS[kind].folder === 'output folder')
    await rm(parseCacheOf(session, out), { recursive: true, force: true });
  const answers = await removeJob(tx, job);
  const samples = (await listJobs(tx)).filter(
    (other) => KINDS[other.kind].isPreview && other.host === host && other.out === out,
  );

  return { job: jobId, kind, out, ...stored, answers, snapshots, samples: samples.map(({ id }) => id) };
}

function notDeleted(jobId: string, why: string, remedy: string): StintError {
  return serviceError('not-deleted', `Job ${jobId} was not deleted. ${why}`, remedy);
}

/** Waits for calls to return, Message Batches to end, and the folder to show that the job was cancelled. */
async function stopAndWait(session: Session, jobId: string, force: boolean): Promise<void> {
  const { db } = session.ledger;
  const { runState } = await getJob(db, jobId);
  if (runState !== 'cancelled' && (await cancelJob(db, jobId))) await session.wake(jobId);
  for (const giveUpAt = Date.now() + TIMEOUT_MS; Date.now() < giveUpAt; await setTimeout(POLL_EVERY)) {
    const { settled, host } = await getJob(db, jobId);
    // Even `force` gives the workers time to tell the provider, which stops the spending.
    const isTold = (await openShipments(db, jobId)).every(
      ({ cancelledAt, missing }) => cancelledAt !== null || missing,
    );
    if (force && isTold) return;
    if ((await unfinishedWork(db, jobId)).length === 0 && (settled || !(await anyWorkerOn(db, host)))) return;
  }
}

/** What is still going on outside the ledger. */
async function unfinishedWork(db: Db, jobId: string): Promise<string[]> {
  const open = (await openShipments(db, jobId)).filter(({ missing }) => !missing);
  const ids = open.map(({ providerId }) => providerId ?? 'one unconfirmed').join(', ');
  return [
    (await countStints(db, jobId)) > 0 && 'It is cancelled, but a call or a tool is still under way.',
    open.length > 0 &&
      `It is cancelled, but the provider has not ended ${counted(open.length, 'shipment')} (Message Batches: ${ids}), which may still be billed.`,
  ].filter((problem) => problem !== false);
}

/** Null once they are gone, or else why they are not. */
async function removeSnapshots(session: Session, tx: Db, { id, host }: Job): Promise<string | null> {
  const { ledger } = session;
  if (!(await anyWorkerOn(tx, host))) return 'no worker is up there.';
  await markBeingDeleted(tx, id);
  return session
    .execute('removeSnapshots', 'delete', [id, diskQueue(ledger.id, host)], TIMEOUT_MS)
    .then(() => null, messageOf);
}

/** Ends the workflow, which a job that needs a person keeps open, and has Temporal drop the history of each run. */
async function removeWorkflow(session: Session, { workflowId }: Job): Promise<void> {
  const [client, { WorkflowNotFoundError, isGrpcServiceError }] = await Promise.all([
    session.temporal(),
    import('@temporalio/client'),
  ]);
  const unlessGone = (error: unknown): void => {
    if (
      !(
        error instanceof WorkflowNotFoundError ||
        (isGrpcServiceError(error) && error.code === GRPC_NOT_FOUND)
      )
    )
      throw error;
  };
  await client.withDeadline(Date.now() + TIMEOUT_MS, async () => {
    await client.workflow.getHandle(workflowId).terminate('The job was deleted.').catch(unlessGone);
    // Listings lag, so the latest run is also named by leaving its id out.
    const runs: (string | undefined)[] = [undefined];
    for await (const { runId } of client.workflow.list({
      query: `WorkflowId = ${JSON.stringify(workflowId)}`,
    }))
      runs.push(runId);
    for (const runId of runs) {
      const order = { namespace: session.settings.namespace, workflowExecution: { workflowId, runId } };
      await client.workflowService.deleteWorkflowExecution(order).catch(unlessGone);
    }
  });
}
