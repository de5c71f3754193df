import type { StintLease } from '../../db/calls/commit.js';
import type { Job } from '../../db/jobs/jobs.js';
import { WHOLE_PASS } from '../../db/jobs/leases.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { BatchApi } from '../../providers/provider.js';
import type { Reason } from '../../schema/jobs/status.js';
import type { Leases } from '../calls/leases.js';
import type { CustomCode } from '../custom/code.js';

/** The context of one poll of the provider. `job` is as it was when the poll began. */
export interface ShipmentContext {
  ledger: Ledger;
  leases: Leases;
  job: Job;
  api: BatchApi;
  custom: CustomCode | undefined;
  /** Does nothing if the job has already stopped. */
  pause(reason: Reason): Promise<void>;
}

/** Works under a lease on a pass. `stop` is aborted when the job is interrupted. False if there was no lease. */
export async function underLease(
  { leases, job }: ShipmentContext,
  passId: number,
  work: (lease: StintLease, stop: AbortSignal) => Promise<boolean>,
): Promise<boolean> {
  const range = { passId, ...WHOLE_PASS };
  const order = { jobId: job.id, epoch: job.epoch, purpose: 'shipment', range } as const;
  return (
    (await leases.hold(order, ({ id, stopper }) => work({ ...range, jobId: job.id, id }, stopper.signal))) ??
    false
  );
}
