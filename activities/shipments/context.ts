import type { StintLease } from '../../db/calls/commit.js';
import type { Job } from '../../db/jobs/jobs.js';
import type { Ledger } from '../../db/postgres/connection.js';
import { releaseShippingLease, renewShippingLease, takeShippingLease } from '../../db/shipping-leases.js';
import type { Provider } from '../../providers/anthropic/batches.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { CustomCode } from '../custom/code.js';

const RENEW_EVERY = 500;

/** What one visit to the provider works with. `job` is as it was when the visit began. */
export interface ShipmentContext {
  ledger: Ledger;
  worker: string;
  draining: AbortSignal;
  job: Job;
  provider: Provider;
  custom: CustomCode | undefined;
  /** Does nothing to a job that is not going. */
  pause(reason: Reason): Promise<void>;
}

/** Works under a lease on a pass. `stop` is aborted when the job is interrupted. False if there was no lease. */
export async function underLease(
  { ledger, worker, draining, job }: ShipmentContext,
  passId: number,
  work: (lease: StintLease, stop: AbortSignal) => Promise<boolean>,
): Promise<boolean> {
  if (draining.aborted) return false;
  const lease = await takeShippingLease(ledger, { jobId: job.id, epoch: job.epoch, worker }, passId);
  if (lease === null) return false;
  const stopper = new AbortController();
  const stop = (): void => stopper.abort();
  const renewing = setInterval(
    () => renewShippingLease(ledger.db, lease.id).then((current) => current || stop(), stop),
    RENEW_EVERY,
  );
  draining.addEventListener('abort', stop);
  try {
    return await work(lease, stopper.signal);
  } finally {
    clearInterval(renewing);
    draining.removeEventListener('abort', stop);
    await releaseShippingLease(ledger.db, lease.id);
  }
}
