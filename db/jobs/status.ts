import { budgetOf } from '../../core/jobs/limits.js';
import { priceOf } from '../../core/prices.js';
import {
  type CheckpointReport,
  type Counts,
  type JobStatus,
  LEDGER_BEHIND,
  type Reason,
} from '../../schema/jobs/status.js';
import { readAgentStatus } from '../agent/status.js';
import { latestGeneration } from '../batch/generations.js';
import { countsOf, isDone, latestRevision } from '../batch/passes.js';
import { readPace } from '../calls/paces.js';
import { readSpend } from '../calls/spending.js';
import type { Db } from '../postgres/connection.js';
import { shipmentStatuses } from '../shipments/shipments.js';
import { recentRate } from '../workers/leases.js';
import { anyWorkerOn } from '../workers/workers.js';
import { latestCheckpoint } from './checkpoints.js';
import { getJob, type Job } from './jobs.js';

/** The job is read first, so everything else is at least as new as the state that it is shown with. */
export async function readStatus(db: Db, jobId: string): Promise<JobStatus> {
  const job = await getJob(db, jobId);
  const checkpoint = await latestCheckpoint(db, jobId);
  const { state, reason } = await standing(db, job, checkpoint);
  const shipments = await shipmentStatuses(db, jobId);
  const work = await (job.kind === 'agent'
    ? agentWork(db, job)
    : batchWork(db, job, state === 'running' && shipments.length === 0));
  const spend = await readSpend(db, jobId, priceOf(work.model, job.options.prices) !== null);
  const { concurrency, throttle } = await readPace(db, job);
  return {
    id: job.id,
    kind: job.kind,
    workflowId: job.workflowId,
    state,
    reason,
    settled: job.settled,
    out: job.out,
    concurrency: job.kind === 'agent' ? 1 : concurrency,
    throttle: state === 'running' || state === 'waiting' ? throttle : null,
    mode: (job.kind === 'batch' && job.options.mode) || 'realtime',
    shipments,
    spend,
    budget: budgetOf(job.options) ?? null,
    ...work,
    checkpoint,
    createdAt: job.createdAt.toISOString(),
  };
}

/** The part of a status that depends on the kind of job. */
type Work = Counts &
  Pick<
    JobStatus,
    'agent' | 'revision' | 'model' | 'endpoint' | 'cursor' | 'groups' | 'pass' | 'rate' | 'secondsLeft'
  >;

async function batchWork(db: Db, job: Job, isCalling: boolean): Promise<Work> {
  const generation = await latestGeneration(db, job.id);
  const revision = await latestRevision(db, job.id);
  const rate = isCalling ? await recentRate(db, job.id, job.epoch) : null;
  const counts = countsOf(revision.records);
  const other = [revision.retry, revision.groups].find((pass) => pass !== undefined && !isDone(pass));
  const pass = other && other.kind !== 'records' ? { kind: other.kind, ...countsOf(other) } : null;
  const left = counts.total - counts.done + (pass === null ? 0 : pass.total - pass.done);
  return {
    agent: null,
    revision: revision.number,
    model: revision.records.brief.model,
    endpoint: revision.records.brief.endpoint,
    ...counts,
    cursor: generation?.revisionId === revision.id ? Math.min(generation.cursor, counts.total) : 0,
    groups: revision.groups === undefined ? null : countsOf(revision.groups),
    pass,
    rate,
    secondsLeft: rate === null ? null : Math.ceil(left / rate),
  };
}

async function agentWork(db: Db, job: Job): Promise<Work> {
  const { agent, done, total } = await readAgentStatus(db, job);
  const { model = '', endpoint = '' } = job.options;
  const counts = { total, done, ok: done, duplicate: 0, empty: 0, failed: 0 };
  return {
    agent,
    revision: 1,
    model,
    endpoint,
    ...counts,
    cursor: 0,
    groups: null,
    pass: null,
    rate: null,
    secondsLeft: null,
  };
}

async function standing(
  db: Db,
  job: Job,
  report: CheckpointReport | null,
): Promise<Pick<JobStatus, 'state' | 'reason'>> {
  if (job.halted) return { state: 'halted', reason: haltReason(report) };
  // Whatever else a job was waiting for, it cannot go on without its host. Only a missing key needs a person first.
  const isGoing =
    job.runState === 'running' || (job.runState === 'waiting' && job.reason?.code !== 'missing-key');
  const host = job.kind === 'probe' ? null : job.host;
  if (!isGoing || (await anyWorkerOn(db, host))) return { state: job.runState, reason: job.reason };
  if (host === null) {
    const remedy = 'Run `stint up` or `stint worker`.';
    return { state: 'waiting', reason: { code: 'no-worker', message: 'No worker is up.', remedy } };
  }
  const message = `No worker is up on ${job.host}, which has the ${job.kind === 'agent' ? 'workspace' : 'output folder'}.`;
  return {
    state: 'waiting',
    reason: { code: 'no-worker', message, remedy: 'Run `stint up` or `stint worker` there.' },
  };
}

function haltReason(report: CheckpointReport | null): Reason {
  const all = report?.discrepancies ?? [];
  const first = all.find(({ problem }) => problem === LEDGER_BEHIND) ?? all[0];
  if (first === undefined) {
    return {
      code: 'discrepancy',
      message: 'The discrepancy that halted the job has gone.',
      remedy: 'Resume the job.',
    };
  }
  const record = first.record === null ? '' : `, record ${first.record}`;
  const repair =
    report?.turn !== undefined
      ? 'Repair the job to keep a copy of the change and undo it, or add --accept to go on with it.'
      : 'Repair the job to keep a copy of the files and rebuild them from the ledger, or put them back and resume it.';
  const afterRestore = `Restore a later backup if there is one, and resume the job. Otherwise repair it: what was done since the backup is then done, and paid for, again.`;
  return {
    code: 'discrepancy',
    message: `The disk and the ledger disagree: ${first.file}${record}: ${first.problem}.`,
    remedy: first.problem === LEDGER_BEHIND ? afterRestore : repair,
  };
}
