import { setMaxListeners } from 'node:events';
import type { StintLease } from '../../db/commit.js';
import { inEpoch, pauseJob } from '../../db/jobs.js';
import { releaseLease, takeStintLease } from '../../db/leases.js';
import { pauseIfFailing } from '../../db/paces.js';
import { getPass } from '../../db/passes.js';
import type { Brief } from '../../schema/brief.js';
import type { Reason } from '../../schema/status.js';
import type { StintOrder, StintOutcome } from '../../schema/steps.js';
import { Purse } from '../limits/purse.js';
import type { Services } from '../services.js';
import { probeWindow } from '../window/batch.js';
import { answerRange } from './answering.js';
import { Caller } from './caller.js';
import { Committer } from './committer.js';
import type { Share } from './share.js';

/** Answers a range of records, knowing nothing but what it reads from the ledger. */
export async function stint(services: Services, order: StintOrder): Promise<StintOutcome> {
  const { ledger, worker, shares, endpoints, draining } = services;
  const { jobId, epoch, passId, first, last } = order;
  const taken = await takeStintLease(ledger, { jobId, epoch, worker }, passId, { first, last });
  if (taken === null) return 'stopped';

  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const member = { leaseId: taken.id, epoch, stop: () => stopper.abort() };
  const share = shares.join(taken.job, member);
  stopper.signal.addEventListener('abort', () => share.slots.dismiss(stopper.signal));
  draining.addEventListener('abort', member.stop);
  async function pause(reason: Reason): Promise<void> {
    member.stop();
    await pauseJob(ledger.db, jobId, reason, inEpoch(epoch));
  }
  const lease = { ...order, id: taken.id };
  const purse = new Purse({
    ledger,
    lease,
    limits: () => share.limits,
    stopper,
    pause,
    onWait: () => share.waitForMoney(),
  });
  try {
    const { brief } = await getPass(ledger.db, passId);
    if (taken.job.needsKey && !endpoints.withKeys().includes(brief.endpoint)) return 'declined';
    if (draining.aborted) return 'stopped';
    await work(services, lease, { brief, share, purse, stopper, pause });
    return stopper.signal.aborted ? 'stopped' : 'done';
  } finally {
    draining.removeEventListener('abort', member.stop);
    shares.leave(jobId, member);
    await releaseLease(ledger.db, taken.id, await purse.close());
  }
}

interface Kit {
  brief: Brief;
  share: Share;
  purse: Purse;
  stopper: AbortController;
  pause(reason: Reason): Promise<void>;
}

async function work(
  { ledger, endpoints }: Services,
  lease: StintLease & { epoch: number },
  { brief, share, purse, stopper, pause }: Kit,
): Promise<void> {
  const { db } = ledger;
  const stop = (): void => stopper.abort();
  const committer = new Committer(db, lease, { purse, stop, isFailing: () => pauseIfFailing(ledger, lease) });
  const caller = new Caller({
    share,
    committer,
    purse,
    endpoint: brief.endpoint,
    model: () => endpoints.model(brief.endpoint),
    probe: probeWindow(brief),
    stop: stopper.signal,
    pause,
  });

  await answerRange({ db, lease, brief, limits: () => share.limits, caller, committer, stop });
}
