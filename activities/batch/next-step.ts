import { setTimeout } from 'node:timers/promises';
import type { Db, Ledger } from '../../db/connection.js';
import { type Generation, latestGeneration } from '../../db/generations.js';
import { interruptJob, type Job, observeJob, setWaiting } from '../../db/jobs.js';
import { countStints, revokeLapsed } from '../../db/leases.js';
import { isDone, latestRevision, type Pass } from '../../db/passes.js';
import { pendingRanges } from '../../db/records.js';
import { anyWorkerHasKey } from '../../db/workers.js';
import { ANTHROPIC_ENDPOINT } from '../../schema/endpoint.js';
import { limitsOf } from '../../schema/options.js';
import { diskQueue } from '../../schema/queues.js';
import type { Reason } from '../../schema/status.js';
import type { FolderTask, Step } from '../../schema/steps.js';
import type { Services } from '../services.js';

/** Decides what a batch does next, from the ledger alone. */
export async function nextStep({ ledger }: Services, jobId: string, interrupted: boolean): Promise<Step> {
  const { db } = ledger;
  // Stints at work that the workflow is not waiting for belong to a run that was reset or terminated.
  if (interrupted || (await countStints(db, jobId)) > 0) await interruptJob(db, jobId, {});
  await drain(db, jobId);

  const job = await observeJob(db, jobId);
  const generation = await latestGeneration(db, jobId);
  const folder = (task: FolderTask): Step => ({ kind: 'folder', task, ...where(ledger, job) });

  if (job.rebuild !== null) return folder('rewrite');
  if (!job.halted && (generation === undefined || generation.replaces !== null)) return folder('rewrite');
  if (generation === undefined || job.halted || (job.course !== 'running' && job.course !== 'waiting')) {
    if (!job.settled) return folder('settle');
    return job.halted || job.course === 'paused' ? { kind: 'wait', seconds: null } : { kind: 'end' };
  }
  if (job.checkedEpoch !== job.epoch) return folder('checkpoint');

  const revision = await latestRevision(db, jobId);
  if (revision.id !== generation.revisionId) return folder('rewrite');
  if (revision.retry !== undefined && isDone(revision.retry)) return folder('rewrite');
  const pass = [revision.retry, revision.records, revision.groups].find((each) => each && !isDone(each));
  return (pass && (await planRound(ledger, job, pass, generation))) ?? folder('finish');
}

function where(ledger: Ledger, job: Job): { epoch: number; diskQueue: string } {
  return { epoch: job.epoch, diskQueue: diskQueue(ledger.id, job.host) };
}

/** Lets live stints land their calls, and takes over from dead ones. */
async function drain(db: Db, jobId: string): Promise<void> {
  while ((await countStints(db, jobId)) > 0) {
    await observeJob(db, jobId);
    await revokeLapsed(db, jobId);
    await setTimeout(100);
  }
}

/** Null if no record is pending after all, which the final checkpoint will report. */
async function planRound(ledger: Ledger, job: Job, pass: Pass, generation: Generation): Promise<Step | null> {
  const { db } = ledger;
  if (job.needsKey && !(await anyWorkerHasKey(db, pass.brief.endpoint))) {
    await setWaiting(db, job.id, job.epoch, missingKey(pass.brief.endpoint));
    return { kind: 'wait', seconds: 30 };
  }
  if (job.reason !== null && job.reason.code !== 'outage') await setWaiting(db, job.id, job.epoch, null);

  const size = Math.min(2000, Math.max(32, 8 * limitsOf(job.options).concurrency));
  const from = { jobId: job.id, passId: pass.id, index: pass.kind === 'records' ? generation.cursor : 0 };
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
