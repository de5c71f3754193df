/** Work under a lease: it is taken, renewed while the work runs, and released. */
import { EventEmitter, setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { isCleared } from '../../core/jobs/state.js';
import type { Job } from '../../db/jobs/jobs.js';
import type { PassRange } from '../../db/jobs/leases.js';
import { deleteLease, releaseLease, takeLease } from '../../db/jobs/leases.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import { ActiveJob, type CallCap } from './active-job.js';
import { Limiter } from './limits/limiter.js';

const RENEW_EVERY = 500;

/** `calls`: the work calls the model, so it needs slots at once. `isKept`: the row is kept after release. */
const PURPOSES = {
  stint: { needsCheckpoint: true, takesOver: true, calls: true, isKept: true },
  turn: { needsCheckpoint: true, takesOver: false, calls: true, isKept: true },
  /** An agent's step in its workspace. */
  work: { needsCheckpoint: true, takesOver: false, calls: false, isKept: false },
  /** An agent's checkpoint, rewrite or cleanup after stopping. */
  upkeep: { needsCheckpoint: false, takesOver: false, calls: false, isKept: false },
  /** Collecting results costs nothing and writes no file. Sending checks for a passed checkpoint itself. */
  shipment: { needsCheckpoint: false, takesOver: false, calls: false, isKept: true },
};

interface LeaseOrder extends JobEpoch {
  purpose: keyof typeof PURPOSES;
  range?: PassRange;
}

export interface HeldLease {
  id: number;
  /** As it was when the lease was taken. */
  job: Job;
  activeJob: ActiveJob;
  /** Aborted when the lease has been taken over. */
  lost: AbortController;
  /** Aborted when the lease is lost, the job is interrupted or the worker drains. Start nothing new after that. */
  stopper: AbortController;
  /** Set by the work to the dollars that it may have spent and could not commit. */
  unsaved: number;
}

/** A worker's leases. Those of one job are renewed together. */
export class Leases {
  readonly #limiter: Limiter;
  readonly #underCap: CallCap;
  readonly #byJob = new Map<string, ActiveJob>();
  readonly #idle = new EventEmitter().setMaxListeners(0);
  readonly #ledger: Ledger;
  readonly #worker: string;
  readonly #draining: AbortSignal;

  /** `maxCalls` caps the worker's calls in flight, across its jobs. */
  constructor(ledger: Ledger, worker: string, draining: AbortSignal, maxCalls?: number) {
    this.#underCap = maxCalls === undefined ? (call) => call() : pLimit(maxCalls);
    this.#limiter = new Limiter(ledger);
    this.#ledger = ledger;
    this.#worker = worker;
    this.#draining = draining;
  }

  /** Null if the lease could not be taken. */
  async hold<T>(
    { jobId, epoch, purpose, range }: LeaseOrder,
    work: (lease: HeldLease) => Promise<T>,
  ): Promise<T | null> {
    const { calls, isKept, ...terms } = PURPOSES[purpose];
    if (this.#draining.aborted) return null;
    const taken = await takeLease(
      this.#ledger,
      { jobId, epoch, worker: this.#worker },
      { ...terms, kind: 'stint' },
      range,
    );
    if (taken === null) return null;
    const known = this.#byJob.get(jobId);
    const activeJob = known ?? new ActiveJob(taken.job, this.#limiter, this.#underCap);
    const lease = {
      ...taken,
      activeJob,
      lost: new AbortController(),
      stopper: new AbortController(),
      unsaved: 0,
    };
    setMaxListeners(0, lease.stopper.signal);
    const stop = (): void => lease.stopper.abort();
    activeJob.leases.set(lease.id, (job, isHeld) => {
      if (!isHeld) lease.lost.abort();
      if (!isHeld || (terms.needsCheckpoint ? !isCleared(job, epoch) : job.epoch !== epoch)) stop();
    });
    this.#byJob.set(jobId, activeJob);
    if (known === undefined && calls) void this.#renew(activeJob);
    else if (known === undefined) this.#renewLater(activeJob);
    this.#draining.addEventListener('abort', stop);
    if (this.#draining.aborted) stop();
    try {
      return await work(lease);
    } finally {
      this.#draining.removeEventListener('abort', stop);
      // Before the release, so that a job's slots never outlive the leases that record them.
      activeJob.leases.delete(lease.id);
      if (activeJob.leases.size === 0) this.#byJob.delete(jobId);
      const { db } = this.#ledger;
      await (isKept ? releaseLease(db, lease.id, lease.unsaved) : deleteLease(db, lease.id));
      if (!this.#byJob.has(jobId)) this.#idle.emit(jobId);
    }
  }

  /** Waits `milliseconds`, or until the last of the job's leases on this worker has been released. */
  untilIdle(jobId: string, milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        this.#idle.off(jobId, end);
        resolve();
      };
      const timer = setTimeout(end, milliseconds);
      this.#idle.on(jobId, end);
    });
  }

  async #renew(activeJob: ActiveJob): Promise<void> {
    if (activeJob.leases.size === 0) return;
    // A failure can be ignored: while Postgres is unreachable commits stall, which stops the calls.
    await activeJob.renew(this.#ledger, this.#worker).catch(() => {});
    this.#renewLater(activeJob);
  }

  #renewLater(activeJob: ActiveJob): void {
    setTimeout(() => void this.#renew(activeJob), RENEW_EVERY).unref();
  }
}
