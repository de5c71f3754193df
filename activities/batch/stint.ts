import { setMaxListeners } from 'node:events';
import type { StintLease } from '../../db/commit.js';
import { inEpoch, pauseJob } from '../../db/jobs.js';
import { releaseLease, takeStintLease } from '../../db/leases.js';
import { getPass } from '../../db/passes.js';
import type { Brief } from '../../schema/brief.js';
import type { StintOrder, StintOutcome } from '../../schema/steps.js';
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
  try {
    const { brief } = await getPass(ledger.db, passId);
    if (taken.job.needsKey && !endpoints.withKeys().includes(brief.endpoint)) return 'declined';
    if (draining.aborted) return 'stopped';
    await work(services, { ...order, id: taken.id }, { brief, share, stopper });
    return stopper.signal.aborted ? 'stopped' : 'done';
  } finally {
    draining.removeEventListener('abort', member.stop);
    shares.leave(jobId, member);
    await releaseLease(ledger.db, taken.id);
  }
}

async function work(
  { ledger: { db }, endpoints }: Services,
  lease: StintLease & { epoch: number },
  { brief, share, stopper }: { brief: Brief; share: Share; stopper: AbortController },
): Promise<void> {
  const stop = (): void => stopper.abort();
  const committer = new Committer(db, lease, stop);
  const caller = new Caller({
    share,
    committer,
    model: () => endpoints.model(brief.endpoint),
    probe: probeWindow(brief),
    stop: stopper.signal,
    async pause(reason) {
      stop();
      await pauseJob(db, lease.jobId, reason, inEpoch(lease.epoch));
    },
  });

  await answerRange({ db, lease, brief, limits: () => share.limits, caller, committer, stop });
}
