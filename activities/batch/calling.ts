import { setMaxListeners } from 'node:events';
import type { CallLease } from '../../db/commit.js';
import { type Job, setWaiting } from '../../db/jobs.js';
import { releaseLease } from '../../db/leases.js';
import type { Limits } from '../../schema/options.js';
import type { Reason } from '../../schema/status.js';
import type { StintOutcome } from '../../schema/steps.js';
import { BrokenCheck } from '../custom/answers.js';
import type { CustomCode } from '../custom/code.js';
import { Purse } from '../limits/purse.js';
import type { Services } from '../services.js';
import { Caller } from './caller.js';
import { Committer } from './committer.js';

export interface Terms {
  job: Job;
  lease: CallLease & { epoch: number };
  endpoint: string;
  /** Stops the job, since no call can be made until a person acts. */
  pause(reason: Reason): Promise<unknown>;
  isFailing?(): Promise<boolean>;
}

export interface Calling {
  caller: Caller;
  committer: Committer;
  limits(): Limits;
  stop(): void;
  custom: CustomCode | undefined;
}

/** Lends `work` the means to call the model under a lease, which is renewed meanwhile and then released. */
export async function withCaller(
  { ledger, shares, endpoints, draining, custom }: Services,
  terms: Terms,
  work: (calling: Calling) => Promise<void>,
): Promise<StintOutcome> {
  const { job, lease, endpoint, isFailing } = terms;
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const stop = (): void => stopper.abort();
  const member = { leaseId: lease.id, epoch: lease.epoch, stop };
  const share = shares.join(job, member);
  stopper.signal.addEventListener('abort', () => share.slots.dismiss(stopper.signal));
  draining.addEventListener('abort', stop);
  async function pause(reason: Reason): Promise<void> {
    stop();
    await terms.pause(reason);
  }
  const limits = (): Limits => share.limits;
  const purse = new Purse({ ledger, lease, limits, stopper, pause, onWait: () => share.waitForMoney() });
  try {
    if (job.needsKey && !endpoints.withKeys().includes(endpoint)) return 'declined';
    if (draining.aborted) return 'stopped';
    const wait = (reason: Reason): Promise<boolean> => setWaiting(ledger.db, job.id, lease.epoch, reason);
    const crowd = (): number => share.slots.limit / 2;
    const committer = new Committer(ledger.db, lease, { purse, crowd, stop, wait, isFailing });
    const caller = new Caller({
      share,
      committer,
      purse,
      endpoint,
      model: () => endpoints.model(endpoint),
      stop: stopper.signal,
      pause,
    });
    await work({ caller, committer, limits, stop, custom });
    return stopper.signal.aborted ? 'stopped' : 'done';
  } catch (error) {
    if (!(error instanceof BrokenCheck)) throw error;
    await pause(error.reason);
    return 'stopped';
  } finally {
    draining.removeEventListener('abort', stop);
    shares.leave(job.id, member);
    await releaseLease(ledger.db, lease.id, await purse.close());
    shares.released(job.id);
  }
}
