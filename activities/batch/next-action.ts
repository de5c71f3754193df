import { setTimeout } from 'node:timers/promises';
import { callsPerStint, lanesFor } from '../../core/calls/concurrency.js';
import { hasFolder, KINDS } from '../../core/jobs/kinds.js';
import { needsKeyAt } from '../../core/jobs/limits.js';
import { isGoing } from '../../core/jobs/state.js';
import { stepOptions } from '../../core/steps/compile.js';
import { diskQueue, workerQueue } from '../../core/temporal/queues.js';
import { sum } from '../../core/text/counts.js';
import { latestGeneration } from '../../db/batch/generations.js';
import type { Revision } from '../../db/batch/passes.js';
import {
  countsOf,
  isDone,
  latestRevision,
  type Pass,
  publishedPasses,
  resultsPass,
} from '../../db/batch/passes.js';
import { pendingRanges } from '../../db/batch/records.js';
import { foldRetry } from '../../db/batch/retries.js';
import { customWorkersUp } from '../../db/hosts/custom-workers.js';
import { anyWorkerHasKey, workersJustSeen } from '../../db/hosts/workers.js';
import { inEpoch, interruptJob, type Job, observeJob, setWaiting, updateJob } from '../../db/jobs/jobs.js';
import { countStints, revokeExpired } from '../../db/jobs/leases.js';
import type { Db, Ledger } from '../../db/postgres/query.js';
import { only } from '../../db/postgres/query.js';
import { openShipments } from '../../db/shipments/shipments.js';
import { credentialsAdvice } from '../../providers/access.js';
import type { Target } from '../../schema/calls/endpoint.js';
import type { Route } from '../../schema/jobs/custom.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { BatchAction, FolderTask } from '../../schema/temporal/batch.js';
import { waitForHooks } from '../custom/hooks.js';
import { customQueue, demandOfBatch, findRoute, routeOrWait } from '../custom/route.js';
import type { Services } from '../services.js';
import { hasRecordsToShip } from '../shipments/send.js';
import { deriveSteps } from './derive.js';
import { stopSurplusAgents } from './fleet.js';

/** Cut short when a worker brings what the job waits for. */
const WAIT: BatchAction = { kind: 'wait', seconds: 30 };

const AGAIN: BatchAction = { kind: 'wait', seconds: 0 };

/** Decides what a batch does next, from the ledger alone. */
export async function nextBatchAction(
  { ledger }: Services,
  jobId: string,
  interrupted: boolean,
): Promise<BatchAction> {
  const { db } = ledger;
  const job = await takeOver(db, jobId, interrupted);
  if ((await stopSurplusAgents(db, job)) && !isGoing(job)) return { kind: 'wait', seconds: 0.5 };
  if (!hasFolder(KINDS[job.kind])) return filelessAction(ledger, job);
  const generation = await latestGeneration(db, jobId);
  const isFirst = generation === undefined;
  const folder = (task: FolderTask): BatchAction => ({
    kind: 'folder',
    task,
    isFirst,
    ...where(ledger, job),
  });

  if (job.rebuild !== null) return folder('rewrite');
  if (!job.halted && (generation === undefined || generation.replaces !== null)) return folder('rewrite');
  if (generation === undefined || !isGoing(job)) {
    return restingAction(ledger, job);
  }
  if (job.heldReason !== null) {
    await interruptJob(
      db,
      jobId,
      { runState: 'paused', reason: job.heldReason, heldReason: null },
      inEpoch(job.epoch),
    );
    return { kind: 'wait', seconds: 0 };
  }
  if (job.checkedEpoch !== job.epoch) return folder('checkpoint');

  const latest = await latestRevision(db, jobId);
  if (latest.id !== generation.revisionId) return folder('rewrite');
  if (latest.retry !== undefined && isDone(latest.retry)) return folder('rewrite');
  const revision = await deriveSteps(ledger, job, latest);
  if (revision === null) return AGAIN;
  const pass = unfinishedPass(revision);
  if (pass?.brief.agent) return fleetAction(ledger, job, pass);
  // Nothing is called in real time while a shipment is out, so no record can be bought both ways.
  if ((await openShipments(db, jobId)).length > 0 || (pass && (await hasRecordsToShip(db, job, pass)))) {
    const route = await routeFor(ledger, job, pass ?? revision.records);
    return route === null
      ? WAIT
      : { kind: 'shipments', passId: pass?.id ?? null, ...where(ledger, job), ...route };
  }
  if (pass !== undefined) return (await planRound(ledger, job, pass, generation.cursor)) ?? folder('finish');

  const { id: passId, total } = resultsPass(revision) ?? revision.records;
  const seconds = await waitForHooks(ledger, job, generation.id, total);
  if (seconds === null) return folder('finish');
  // A round without stints only publishes, so that the files do not wait for a hook.
  return generation.cursor < sum(publishedPasses(revision), (each) => each.total)
    ? { kind: 'stints', passId, ranges: [], lanes: [null], ...where(ledger, job) }
    : { kind: 'wait', seconds };
}

/** Seconds for which a cancelled job waits for its shipments to end before it settles without them. */
const CANCEL_PATIENCE = 20;

/** A job that makes no calls still collects its shipments, since the provider does not keep them for ever. */
async function restingAction(ledger: Ledger, job: Job): Promise<BatchAction> {
  const open = (await openShipments(ledger.db, job.id)).filter((shipment) => !shipment.missing);
  const isCancelling =
    job.runState === 'cancelled' && open.some(({ sinceCancel }) => (sinceCancel ?? 0) < CANCEL_PATIENCE);
  if (!job.settled && !isCancelling) return { kind: 'folder', task: 'settle', ...where(ledger, job) };
  if (open.length > 0) {
    // Any worker can cancel a shipment, but only one with the job's checks collects it.
    const { brief } = only(open);
    const route = await findRoute(ledger, { ...demandOfBatch(job, brief), hooks: [] });
    return {
      kind: 'shipments',
      epoch: job.epoch,
      passId: null,
      diskQueue: null,
      ...('lacks' in route ? {} : route),
    };
  }
  return job.halted || job.runState === 'paused' ? { kind: 'wait', seconds: null } : { kind: 'end' };
}

/** A sample or a probe publishes nothing, so it has nothing to check either. */
async function filelessAction(ledger: Ledger, job: Job): Promise<BatchAction> {
  const { db } = ledger;
  if (isGoing(job)) {
    await updateJob(db, job.id, { checkedEpoch: job.epoch }, inEpoch(job.epoch));
    const revision = await deriveSteps(ledger, job, await latestRevision(db, job.id));
    if (revision === null) return AGAIN;
    const pass = unfinishedPass(revision) ?? revision.records;
    if (pass.brief.agent && !isDone(pass)) return fleetAction(ledger, job, pass);
    const action = await planRound(ledger, job, pass, 0);
    if (action?.kind === 'stints') {
      // Alone, so that only one stint pays to measure the model's tokens.
      const isFirst = pass.brief.probe !== undefined && countsOf(revision.records).done === 0;
      return { ...action, diskQueue: null, ...(isFirst && { ranges: [{ first: 0, last: 0 }] }) };
    }
    if (action !== null) return action;
    if (revision.retry !== undefined) {
      await ledger.transaction(async (tx) => {
        const change = { runState: job.afterRetry ?? job.runState, afterRetry: null };
        if (await updateJob(tx, job.id, change, inEpoch(job.epoch))) await foldRetry(tx, revision);
      });
      return { kind: 'wait', seconds: 0 };
    }
    await updateJob(db, job.id, { runState: 'complete', reason: null }, inEpoch(job.epoch));
  }
  await updateJob(db, job.id, { settled: true }, inEpoch(job.epoch));
  return { kind: 'end' };
}

async function fleetAction(ledger: Ledger, job: Job, { brief }: Pass): Promise<BatchAction> {
  if (await lacksKey(ledger.db, job, brief)) return WAIT;
  return { kind: 'fleet', ...where(ledger, job), ...(!hasFolder(KINDS[job.kind]) && { diskQueue: null }) };
}

function unfinishedPass({ retry, passes }: Revision): Pass | undefined {
  return retry ?? passes.find((pass) => !isDone(pass));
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
    await revokeExpired(db, jobId);
    await setTimeout(100);
  }
  return observeJob(db, jobId);
}

/** Says in the job's status that it waits for a key, or that it waits no more. */
export async function lacksKey(db: Db, job: Job, target: Target): Promise<boolean> {
  const lacks = needsKeyAt(job, target) && !(await anyWorkerHasKey(db, target));
  if (lacks) await setWaiting(db, job.id, job.epoch, missingKey(target));
  else await stopWaiting(db, job);
  return lacks;
}

/** Only a call that succeeds ends an outage. */
async function stopWaiting(db: Db, job: Job): Promise<void> {
  if (job.reason !== null && job.reason.code !== 'outage') await setWaiting(db, job.id, job.epoch, null);
}

/** Null if no record is pending after all, which the final checkpoint will report. */
async function planRound(
  ledger: Ledger,
  job: Job,
  pass: Pass,
  published: number,
): Promise<BatchAction | null> {
  const { db } = ledger;
  const route = await routeFor(ledger, job, pass);
  if (route === null) return WAIT;

  // A concurrency that is left unset may grow, and then needs records to work on.
  const { concurrency = 32, pack = 1 } = stepOptions(job.options, pass.name);
  const queues = (await callerQueues(ledger, job, pass, route)).slice(0, concurrency);
  const lanes = lanesFor(queues);
  const size = pack * Math.min(Math.ceil(2000 / pack), callsPerStint(concurrency / queues.length));
  const from = { passId: pass.id, index: pass.kind === 'records' ? published : 0 };
  const ranges = await pendingRanges(db, from, {
    size,
    bytes: 8 << 20,
    ranges: Math.max(200, 8 * lanes.length),
  });
  return ranges.length === 0
    ? null
    : { kind: 'stints', passId: pass.id, ranges, lanes, ...where(ledger, job), ...route };
}

/** A queue for each worker that can make the calls. Several get their own, since Temporal would not deal stints out evenly. */
async function callerQueues(
  { id, db }: Ledger,
  job: Job,
  { brief }: Pass,
  route: Route,
): Promise<(string | null)[]> {
  const { customQueue: shared = null } = route;
  const queues =
    shared === null
      ? (await workersJustSeen(db, needsKeyAt(job, brief) ? brief : undefined)).map((worker) =>
          workerQueue(id, worker),
        )
      : (await customWorkersUp(db))
          .map((worker) => customQueue(id, worker))
          .filter((queue) => queue === shared);
  return queues.length > 1 ? queues : [shared];
}

/** Where a pass's calls can be made. Null if no worker has the code or the key that they need. */
async function routeFor(ledger: Ledger, job: Job, { brief }: Pass): Promise<Route | null> {
  const route = await routeOrWait(ledger, job, demandOfBatch(job, brief));
  if (route === null) return null;
  if (route.customQueue === undefined) return (await lacksKey(ledger.db, job, brief)) ? null : route;
  await stopWaiting(ledger.db, job);
  return route;
}

function missingKey(target: Target): Reason {
  return {
    code: 'missing-key',
    message: `No worker holds a key for ${target.endpoint}. Keys are kept only in memory.`,
    remedy: `Set ${credentialsAdvice(target)}, then resume the job.`,
  };
}
