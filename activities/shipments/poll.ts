import { endpointId } from '../../core/endpoint.js';
import { limitsOfPass, needsKeyAt } from '../../core/jobs/limits.js';
import { isCleared } from '../../core/jobs/state.js';
import { getPass, latestRevision, type Revision } from '../../db/batch/passes.js';
import { anyWorkerHasKey } from '../../db/hosts/workers.js';
import { getJob, inEpoch, type Job, pauseJob, setWaiting, updateJob } from '../../db/jobs/jobs.js';
import { isWanted } from '../../db/shipments/records.js';
import {
  closeShipment,
  markCancelled,
  markShipment,
  openShipments,
  type Shipment,
} from '../../db/shipments/shipments.js';
import { ProviderError } from '../../providers/errors.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { PollOrder, PollResult } from '../../schema/temporal/batch.js';
import { BrokenCheck, canCheck } from '../custom/answers.js';
import type { Services } from '../services.js';
import { collect } from './collect.js';
import type { ShipmentContext } from './context.js';
import { findOrphan } from './orphans.js';
import { noBatchRoutes, providerUnavailable, shipmentMissing } from './reasons.js';
import { hasRecordsToShip, sendNext } from './send.js';

/** The wait between two polls, in seconds: a share of the time since a shipment was last sent or cancelled. */
const WAIT = { activeJob: 0.2, least: 0.5, most: 60, afterTrouble: 3, forAnotherWorker: 0.2, forKey: 30 };

/** `doubt`: a shipment may or may not have arrived, and no other is sent into the same trouble. */
type Outcome = 'moved' | 'waiting' | 'doubt' | 'declined' | 'keyless' | ProviderError;

/** Looks in on each of a job's shipments, then sends one more if `passId` has records for it. */
export async function pollShipments(services: Services, order: PollOrder): Promise<PollResult> {
  const { db } = services.ledger;
  const job = await getJob(db, order.jobId);
  if (job.epoch !== order.epoch) return { moved: false, seconds: 0 };
  const revision = await latestRevision(db, job.id);

  const outcomes: Outcome[] = [];
  for (const shipment of await openShipments(db, job.id)) {
    if (shipment.missing && !isCleared(job, job.epoch)) continue;
    outcomes.push(await checkShipment(services, job, revision, shipment));
  }
  const pass = order.passId === null ? null : await getPass(db, order.passId);
  const isCalm = !outcomes.some((outcome) => outcome !== 'waiting');
  if (pass !== null && isCalm && (await hasRecordsToShip(db, job, pass))) {
    const send = async (context: ShipmentContext): Promise<Outcome> =>
      (await sendNext(context, pass)) ? 'moved' : 'waiting';
    outcomes.push(
      await visit(services, job, { brief: pass.brief, needsKey: needsKeyAt(job, pass.brief) }, send),
    );
  }

  const trouble = outcomes.find((outcome) => outcome instanceof ProviderError);
  if (trouble?.reply.kind === 'blocked') {
    if (await pauseJob(db, job.id, trouble.reply.reason, inEpoch(job.epoch)))
      return { moved: false, seconds: 0 };
  }
  await setWaiting(
    db,
    job.id,
    job.epoch,
    trouble === undefined ? null : providerUnavailable(trouble.message),
  );
  const moved = outcomes.includes('moved');
  return { moved, seconds: moved ? 0 : secondsToWait(await openShipments(db, job.id), outcomes, trouble) };
}

function secondsToWait(open: Shipment[], outcomes: Outcome[], trouble: ProviderError | undefined): number {
  if (outcomes.includes('declined')) return WAIT.forAnotherWorker;
  if (outcomes.includes('keyless')) return WAIT.forKey;
  const quiet = open.length === 0 ? 0 : Math.min(...open.map((each) => each.sinceCancel ?? each.sinceUpload));
  const asked = trouble?.reply.kind === 'busy' ? Math.min(trouble.reply.retryAfter ?? 0, 3600) : 0;
  const least = trouble === undefined ? WAIT.least : Math.max(asked, WAIT.afterTrouble);
  return Math.max(least, Math.min(WAIT.most, WAIT.activeJob * quiet));
}

async function visit(
  { ledger, leases, endpoints, custom }: Services,
  job: Job,
  { brief, needsKey }: { brief: Brief; needsKey: boolean },
  work: (context: ShipmentContext) => Promise<Outcome>,
): Promise<Outcome> {
  if (needsKey && !endpoints.hasKey(brief))
    return (await anyWorkerHasKey(ledger.db, brief)) ? 'declined' : 'keyless';
  const api = (await endpoints.connection(brief)).batches?.(brief.model);
  async function pause(reason: Reason): Promise<void> {
    if (!(await pauseJob(ledger.db, job.id, reason, inEpoch(job.epoch))))
      await updateJob(ledger.db, job.id, { heldReason: reason });
  }
  if (api === undefined) return pause(noBatchRoutes(brief.endpoint)).then(() => 'moved');
  try {
    return await work({ ledger, leases, job, api, custom, pause });
  } catch (error) {
    if (error instanceof BrokenCheck) {
      // The provider keeps the results, so nothing is lost.
      await pauseJob(ledger.db, job.id, error.reason, inEpoch(job.epoch));
      return 'waiting';
    }
    if (error instanceof ProviderError) return error;
    throw error;
  }
}

/** How long a job that has moved to another endpoint keeps trying to reach the old one, in seconds. */
const PATIENCE_AFTER_MOVE = 60;

async function checkShipment(
  services: Services,
  job: Job,
  revision: Revision,
  shipment: Shipment,
): Promise<Outcome> {
  const { db } = services.ledger;
  const passes = [...revision.passes, revision.retry].filter((pass) => pass !== undefined);
  const isUseful =
    passes.some(({ id }) => id === shipment.passId) || (await isWanted(db, shipment.id, passes));
  const own = passes.find(({ id }) => id === shipment.passId);
  const isShipping = (own ? [own] : passes).some((pass) => limitsOfPass(job.options, pass).mode === 'batch');
  const unwanted = !isUseful || job.runState === 'cancelled' || !isShipping;
  if (unwanted) await markCancelled(db, shipment.id);

  const outcome = await visit(services, job, shipment, async (context) => {
    if (shipment.providerId !== null)
      return poll(context, shipment, shipment.providerId, { unwanted, isUseful });
    return ({ settled: 'moved', likely: 'waiting', unseen: 'doubt' } as const)[
      await findOrphan(context, shipment)
    ];
  });
  const hasMoved = revision.steps.every(({ brief }) => endpointId(brief) !== endpointId(shipment.brief));
  if (!hasMoved || !(outcome === 'keyless' || outcome instanceof ProviderError)) return outcome;
  if ((shipment.sinceCancel ?? 0) < PATIENCE_AFTER_MOVE) return 'waiting';
  await closeShipment(db, shipment.id);
  return 'moved';
}

async function poll(
  context: ShipmentContext,
  shipment: Shipment,
  id: string,
  { unwanted, isUseful }: { unwanted: boolean; isUseful: boolean },
): Promise<Outcome> {
  const { ledger, api } = context;
  try {
    const batch = await api.retrieve(id);
    const { state } = batch;
    if (state === 'ended') {
      // Results wait at the provider for a worker that can check them. Those of no more use are only accounted for.
      const isUnchecked = !canCheck(shipment.brief, context.custom);
      if (isUnchecked && isUseful) return 'waiting';
      const ended = isUnchecked ? { ...shipment, cancelledAt: shipment.cancelledAt ?? new Date() } : shipment;
      return (await collect(context, ended, batch)) ? 'moved' : 'waiting';
    }
    if (shipment.missing) await markShipment(ledger.db, shipment.id, { missing: false });
    if (state !== 'running') return 'waiting';
    if (unwanted) await api.cancel(id).catch(unlessEnded);
    // The job was resumed before the cancellation reached the provider.
    else if (shipment.cancelledAt !== null) await markShipment(ledger.db, shipment.id, { cancelledAt: null });
    return 'waiting';
  } catch (error) {
    if (!(error instanceof ProviderError && error.isAbsent)) throw error;
    if (shipment.missing) {
      await closeShipment(ledger.db, shipment.id);
    } else {
      await context.pause(shipmentMissing(id));
      await markShipment(ledger.db, shipment.id, { missing: true });
    }
    return 'moved';
  }
}

/** One that ends just before it is cancelled is collected at the next poll. */
function unlessEnded(error: unknown): void {
  if (!(error instanceof ProviderError && [400, 409].includes(error.status ?? 0))) throw error;
}
