import { KINDS } from '../../core/jobs/kinds.js';
import { budgetOf } from '../../core/jobs/limits.js';
import { isGoing } from '../../core/jobs/state.js';
import { stateOf } from '../../core/jobs/state-reason.js';
import { DEFAULT_PROVIDER, priceOf } from '../../providers/index.js';
import type { Counts, JobKind, JobStatus, StepStatus } from '../../schema/jobs/status.js';
import { readAgentStatus } from '../agent/status.js';
import { latestGeneration } from '../batch/generations.js';
import type { Revision } from '../batch/passes.js';
import { countsOf, indexPass, isDone, latestRevision } from '../batch/passes.js';
import { readPace } from '../calls/paces.js';
import { readSpend } from '../calls/spending.js';
import { anyWorkerOn } from '../hosts/workers.js';
import type { Db } from '../postgres/query.js';
import { shipmentStatuses } from '../shipments/shipments.js';
import { latestCheckpoint } from './checkpoints.js';
import { getJob, type Job } from './jobs.js';
import { recentRate } from './leases.js';

/** The job is read first, so everything else is at least as new as the state that it is shown with. */
export async function readStatus(db: Db, jobId: string): Promise<JobStatus> {
  const job = await getJob(db, jobId);
  const checkpoint = await latestCheckpoint(db, jobId);
  const { unit, folder } = KINDS[job.kind];
  const hasWorker = isGoing(job) && (await anyWorkerOn(db, folder === null ? null : job.host));
  const { state, reason } = stateOf(job, checkpoint, hasWorker);
  const shipments = await shipmentStatuses(db, jobId);
  const work = await WORK[job.kind](db, job, state === 'running' && shipments.length === 0);
  const spend = await readSpend(
    db,
    jobId,
    [work, ...(work.steps ?? [])].some(({ model }) => priceOf(job.options, model) !== null),
  );
  const { concurrency, throttle } = await readPace(db, job);
  return {
    id: job.id,
    kind: job.kind,
    workflowId: job.workflowId,
    state,
    reason,
    settled: job.settled,
    provider: job.options.provider ?? DEFAULT_PROVIDER,
    out: job.out,
    concurrency: unit === 'turn' ? 1 : concurrency,
    throttle: state === 'running' || state === 'waiting' ? throttle : null,
    mode: (folder === 'output folder' && job.options.mode) || 'realtime',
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
    | 'agent'
    | 'revision'
    | 'model'
    | 'endpoint'
    | 'cursor'
    | 'groups'
    | 'steps'
    | 'pass'
    | 'rate'
    | 'secondsLeft'
  >;

const WORK: Record<JobKind, (db: Db, job: Job, isCalling: boolean) => Promise<Work>> = {
  batch: batchWork,
  sample: batchWork,
  question: batchWork,
  probe: batchWork,
  agent: agentWork,
};

async function batchWork(db: Db, job: Job, isCalling: boolean): Promise<Work> {
  const generation = await latestGeneration(db, job.id);
  const revision = await latestRevision(db, job.id);
  const rate = isCalling ? await recentRate(db, job.id, job.epoch) : null;
  const counts = countsOf(revision.records);
  const other = [revision.retry, ...revision.passes.slice(1)].find(
    (pass) => pass !== undefined && !isDone(pass),
  );
  const kind = other?.kind === 'retry' ? 'retry' : revision.plan === null ? 'groups' : 'step';
  const pass: Work['pass'] = other ? { kind, ...countsOf(other) } : null;
  const groups = indexPass(revision);
  const left = counts.total - counts.done + (pass === null ? 0 : pass.total - pass.done);
  return {
    agent: null,
    revision: revision.number,
    model: revision.records.brief.model,
    endpoint: revision.records.brief.endpoint,
    ...counts,
    cursor: generation?.revisionId === revision.id ? Math.min(generation.cursor, counts.total) : 0,
    groups: groups === undefined ? null : countsOf(groups),
    steps: revision.plan && stepStatuses(revision),
    pass,
    rate,
    secondsLeft:
      rate === null || revision.passes.length < (revision.plan?.length ?? 0) ? null : Math.ceil(left / rate),
  };
}

function stepStatuses({ steps, passes }: Revision): StepStatus[] {
  const none = { total: 0, ok: 0, duplicate: 0, empty: 0, skipped: 0, failed: 0 };
  return steps.flatMap(({ name, brief }, at) => {
    const pass = passes[at];
    const state = pass === undefined ? 'waiting' : isDone(pass) ? 'done' : 'running';
    return name === null ? [] : [{ name, model: brief.model, state, ...countsOf(pass ?? none) }];
  });
}

async function agentWork(db: Db, job: Job): Promise<Work> {
  const { agent, done, total } = await readAgentStatus(db, job);
  const { model = '', endpoint = '' } = job.options;
  const counts = { total, done, ok: done, duplicate: 0, empty: 0, skipped: 0, failed: 0 };
  return {
    agent,
    revision: 1,
    model,
    endpoint,
    ...counts,
    cursor: 0,
    groups: null,
    steps: null,
    pass: null,
    rate: null,
    secondsLeft: null,
  };
}
