import { groupLimits } from '../../core/jobs/limits.js';
import { getPass } from '../../db/batch/passes.js';
import { inEpoch, pauseJob } from '../../db/jobs/jobs.js';
import { takeStintLease } from '../../db/workers/leases.js';
import type { Limits } from '../../schema/jobs/options.js';
import type { StintOrder, StintOutcome } from '../../schema/temporal/batch.js';
import { type Terms, withCaller } from '../calls/context.js';
import { runTrials } from '../probe/trials.js';
import type { Services } from '../services.js';
import { answerRange } from './answering.js';
import { pauseIfFailing } from './failures.js';

/** Answers a range of records, knowing nothing but what it reads from the ledger. */
export async function stint(services: Services, order: StintOrder): Promise<StintOutcome> {
  const { ledger, worker } = services;
  const { db } = ledger;
  const { jobId, epoch, passId, first, last } = order;
  const { brief, kind } = await getPass(db, passId);
  const taken = await takeStintLease(ledger, { jobId, epoch, worker }, passId, { first, last });
  if (taken === null) return 'stopped';

  const lease = { ...order, id: taken.id };
  const terms: Terms = {
    job: taken.job,
    lease,
    endpoint: brief.endpoint,
    pause: (reason) => pauseJob(db, jobId, reason, inEpoch(epoch)),
    // A sample is run to see what fails.
    isFailing: taken.job.kind === 'sample' ? undefined : () => pauseIfFailing(ledger, lease),
  };
  return withCaller(services, terms, (calling) => {
    const limits = kind === 'groups' ? (): Limits => groupLimits(calling.limits()) : calling.limits;
    const context = { db, lease, brief, ...calling, limits };
    return brief.probe === undefined ? answerRange(context) : runTrials(context, brief.probe);
  });
}
