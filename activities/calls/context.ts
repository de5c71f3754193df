import { setMaxListeners } from 'node:events';
import type { CallLease } from '../../db/calls/commit.js';
import { type Job, setWaiting } from '../../db/jobs/jobs.js';
import { releaseLease } from '../../db/workers/leases.js';
import type { Limits } from '../../schema/jobs/options.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { StintOutcome } from '../../schema/temporal/batch.js';
import { BrokenCheck } from '../custom/answers.js';
import type { CustomCode } from '../custom/code.js';
import type { Services } from '../services.js';
import { LeaseBudget } from './budget.js';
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

export interface CallContext {
  caller: Caller;
  committer: Committer;
  limits(): Limits;
  stop(): void;
  custom: CustomCode | undefined;
}

/** Lends `work` the means to call the model under a lease, which is renewed meanwhile and then released. */
export async function withCaller(
  { ledger, activeJobs, endpoints, draining, custom }: Services,
  terms: Terms,
  work: (calling: CallContext) => Promise<void>,
): Promise<StintOutcome> {
  const { job, lease, endpoint, isFailing } = terms;
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const stop = (): void => stopper.abort();
  const member = { leaseId: lease.id, epoch: lease.epoch, stop };
  const activeJob = activeJobs.join(job, member);
  stopper.signal.addEventListener('abort', () => activeJob.slots.dismiss(stopper.signal));
  draining.addEventListener('abort', stop);
  async function pause(reason: Reason): Promise<void> {
    stop();
    await terms.pause(reason);
  }
  const limits = (): Limits => activeJob.limits;
  const budget = new LeaseBudget({
    ledger,
    lease,
    limits,
    stopper,
    pause,
    onWait: () => activeJob.waitForMoney(),
  });
  try {
    if (job.needsKey && !endpoints.withKeys().includes(endpoint)) return 'declined';
    if (draining.aborted) return 'stopped';
    const wait = (reason: Reason): Promise<boolean> => setWaiting(ledger.db, job.id, lease.epoch, reason);
    const crowd = (): number => activeJob.slots.limit / 2;
    const committer = new Committer(ledger.db, lease, { budget, crowd, stop, wait, isFailing });
    const caller = new Caller({
      activeJob,
      committer,
      budget,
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
    activeJobs.leave(job.id, member);
    await releaseLease(ledger.db, lease.id, await budget.close());
    activeJobs.released(job.id);
  }
}
