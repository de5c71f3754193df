import { needsKeyAt } from '../../core/jobs/limits.js';
import { setWaiting } from '../../db/jobs/jobs.js';
import type { Target } from '../../schema/calls/endpoint.js';
import type { Limits } from '../../schema/jobs/options.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { StintOutcome } from '../../schema/temporal/batch.js';
import { BrokenCheck } from '../custom/answers.js';
import type { CustomCode } from '../custom/code.js';
import type { Services } from '../services.js';
import { LeaseBudget } from './budget.js';
import { Caller } from './caller.js';
import { Committer } from './committer.js';
import type { HeldLease } from './leases.js';

export interface CallTerms {
  target: Target;
  /** Null for an agent. */
  passId: number | null;
  /** Stops the job, since no call can be made until a person acts. */
  pause(reason: Reason, isOwnCap?: boolean): Promise<unknown>;
  isFailing?(): Promise<boolean>;
}

export interface CallContext {
  caller: Caller;
  committer: Committer;
  limits(): Limits;
  stop(): void;
  custom: CustomCode | undefined;
}

/** Gives `work` the means to call the model under a lease. */
export async function withCaller(
  { ledger, endpoints, custom }: Services,
  held: HeldLease,
  { target, passId, isFailing, ...terms }: CallTerms,
  work: (context: CallContext) => Promise<void>,
): Promise<StintOutcome> {
  const { job, activeJob, stopper } = held;
  if (needsKeyAt(job, target) && !endpoints.hasKey(target)) return 'declined';
  const stop = (): void => stopper.abort();
  stopper.signal.addEventListener('abort', () => activeJob.slots.dismiss(stopper.signal));
  async function pause(reason: Reason, isOwnCap?: boolean): Promise<void> {
    stop();
    await terms.pause(reason, isOwnCap);
  }
  const lease = { id: held.id, jobId: job.id, passId };
  const limits = (): Limits => activeJob.limits;
  const budget = new LeaseBudget({
    ledger,
    lease,
    target,
    limits,
    stopper,
    pause,
    isInFleet: job.parentId !== null,
    onWait: () => activeJob.waitForMoney(),
  });
  const wait = (reason: Reason): Promise<boolean> => setWaiting(ledger.db, job.id, job.epoch, reason);
  const committer = new Committer(ledger.db, lease, {
    budget,
    slots: activeJob.slots,
    stop,
    wait,
    isFailing,
  });
  const caller = new Caller({
    activeJob,
    committer,
    budget,
    target,
    model: endpoints.model(target),
    stop: stopper.signal,
    pause,
  });
  try {
    if (!stopper.signal.aborted) await work({ caller, committer, limits, stop, custom });
    return stopper.signal.aborted ? 'stopped' : 'done';
  } catch (error) {
    if (!(error instanceof BrokenCheck)) throw error;
    await pause(error.reason);
    return 'stopped';
  } finally {
    held.unsaved = await budget.close();
  }
}
