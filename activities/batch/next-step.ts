import { setTimeout } from 'node:timers/promises';
import type { Db, Ledger } from '../../db/connection.js';
import { latestGeneration } from '../../db/generations.js';
import { inEpoch, interruptJob, type Job, observeJob, setWaiting, updateJob } from '../../db/jobs.js';
import { countStints, revokeLapsed } from '../../db/leases.js';
import { isDone, latestRevision, type Pass } from '../../db/passes.js';
import { pendingRanges } from '../../db/records.js';
import { anyWorkerHasKey } from '../../db/workers.js';
import { ANTHROPIC_ENDPOINT } from '../../schema/endpoint.js';
import { diskQueue } from '../../schema/queues.js';
import type { Reason } from '../../schema/status.js';
import type { FolderTask, Step } from '../../schema/steps.js';
import type { Services } from '../services.js';
import { makeGroups } from './groups.js';

/** Decides what a batch does next, from the ledger alone. */
export async function nextStep({ ledger }: Services, jobId: string, interrupted: boolean): Promise<Step> {
  const { db } = ledger;
  const job = await takeOver(db, jobId, interrupted);
  if (job.kind === 'sample') return sampleStep(ledger, job);
  const generation = await latestGeneration(db, jobId);
  const folder = (task: FolderTask): Step => ({ kind: 'folder', task, ...where(ledger, job) });

  if (job.rebuild !== null) return folder('rewrite');
  if (!job.halted && (generation === undefined || generation.replaces !== null)) return folder('rewrite');
  if (generation === undefined || job.halted || (job.course !== 'running' && job.course !== 'waiting')) {
    if (!job.settled) return folder('settle');
    return job.halted || job.course === 'paused' ? { kind: 'wait', seconds: null } : { kind: 'end' };
  }
  if (job.checkedEpoch !== job.epoch) return folder('checkpoint');

  let revision = await latestRevision(db, jobId);
  if (revision.id !== generation.revisionId) return folder('rewrite');
  if (revision.retry !== undefined && isDone(revision.retry)) return folder('rewrite');
  if (revision.groupBy !== null && !revision.groups && !revision.retry && isDone(revision.records)) {
    await makeGroups(ledger, job, revision);
    revision = await latestRevision(db, jobId);
    if (revision.groups === undefined) return { kind: 'wait', seconds: 1 };
  }
  const pass = [revision.retry, revision.records, revision.groups].find((each) => each && !isDone(each));
  return (pass && (await planRound(ledger, job, pass, generation.cursor))) ?? folder('finish');
}

/** A sample publishes nothing, so it has nothing to check either. */
async function sampleStep(ledger: Ledger, job: Job): Promise<Step> {
  const { db } = ledger;
  if (job.course === 'running' || job.course === 'waiting') {
    await updateJob(db, job.id, { checkedEpoch: job.epoch }, inEpoch(job.epoch));
    const step = await planRound(ledger, job, (await latestRevision(db, job.id)).records, 0);
    if (step !== null) return step.kind === 'stints' ? { ...step, diskQueue: null } : step;
    await updateJob(db, job.id, { course: 'complete', reason: null }, inEpoch(job.epoch));
  }
  await updateJob(db, job.id, { settled: true }, inEpoch(job.epoch));
  return { kind: 'end' };
}

function where(ledger: Ledger, job: Job): { epoch: number; diskQueue: string } {
  return { epoch: job.epoch, diskQueue: diskQueue(ledger.id, job.host) };
}

/** Lets live stints land their calls, takes over from dead ones, and then reads the job. */
export async function takeOver(db: Db, jobId: string, interrupted: boolean): Promise<Job> {
  // Stints at work that the workflow is not waiting for belong to a run that was reset or terminated.
  if (interrupted || (await countStints(db, jobId)) > 0) await interruptJob(db, jobId, {});
  while ((await countStints(db, jobId)) > 0) {
    await observeJob(db, jobId);
    await revokeLapsed(db, jobId);
    await setTimeout(100);
  }
  return observeJob(db, jobId);
}

/** Says in the job's status that it waits for a key, or that it waits no more. */
export async function lacksKey(db: Db, job: Job, endpoint: string): Promise<boolean> {
  const lacks = job.needsKey && !(await anyWorkerHasKey(db, endpoint));
  if (lacks) await setWaiting(db, job.id, job.epoch, missingKey(endpoint));
  else if (job.reason !== null && job.reason.code !== 'outage') await setWaiting(db, job.id, job.epoch, null);
  return lacks;
}

/** Null if no record is pending after all, which the final checkpoint will report. */
async function planRound(ledger: Ledger, job: Job, pass: Pass, published: number): Promise<Step | null> {
  const { db } = ledger;
  if (await lacksKey(db, job, pass.brief.endpoint)) return { kind: 'wait', seconds: 30 };

  // A concurrency that is left unset may grow, and then needs records to work on.
  const { concurrency = 32, pack = 1 } = job.options;
  const size = pack * Math.min(Math.ceil(2000 / pack), Math.max(32, 8 * concurrency));
  const from = { passId: pass.id, index: pass.kind === 'records' ? published : 0 };
  const ranges = await pendingRanges(db, from, { size, bytes: 8 << 20, ranges: 200 });
  return ranges.length === 0 ? null : { kind: 'stints', passId: pass.id, ranges, ...where(ledger, job) };
}

function missingKey(endpoint: string): Reason {
  const base = endpoint === ANTHROPIC_ENDPOINT ? '' : ` and ANTHROPIC_BASE_URL=${endpoint}`;
  return {
    code: 'missing-key',
    message: `No worker holds a key for ${endpoint}. Keys are kept only in memory.`,
    remedy: `Set ANTHROPIC_API_KEY${base}, then resume the job.`,
  };
}
