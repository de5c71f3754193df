import { KINDS } from '../../core/jobs/kinds.js';
import { limitsOfPass } from '../../core/jobs/limits.js';
import { getPass } from '../../db/batch/passes.js';
import { inEpoch, pauseJob } from '../../db/jobs/jobs.js';
import type { Limits, Options } from '../../schema/jobs/options.js';
import type { StintOrder, StintOutcome } from '../../schema/temporal/batch.js';
import type { CallTerms } from '../calls/context.js';
import { withCaller } from '../calls/context.js';
import { runTrials } from '../probe/trials.js';
import type { Services } from '../services.js';
import { answerRange } from './answering.js';
import { pauseIfFailing } from './failures.js';

/** Answers a range of records, knowing nothing but what it reads from the ledger. */
export async function stint(services: Services, order: StintOrder): Promise<StintOutcome> {
  const { ledger, leases } = services;
  const { db } = ledger;
  const { jobId, epoch, passId, first, last } = order;
  const pass = await getPass(db, passId);
  const { brief } = pass;
  const outcome = await leases.hold(
    { jobId, epoch, purpose: 'stint', range: { passId, first, last } },
    (held) => {
      const lease = { ...order, id: held.id };
      const terms: CallTerms = {
        target: brief,
        passId,
        pause: (reason) => pauseJob(db, jobId, reason, inEpoch(epoch)),
        isFailing: KINDS[held.job.kind].isPreview ? undefined : () => pauseIfFailing(ledger, lease),
      };
      return withCaller(services, held, terms, (calls) => {
        let known: { options: Options; limits: Limits } | undefined;
        // Asked several times for each record, while the options change at most twice a second.
        function limits(): Limits {
          const { options } = held.activeJob;
          if (known?.options !== options) known = { options, limits: limitsOfPass(options, pass) };
          return known.limits;
        }
        const context = {
          db,
          lease,
          brief,
          ...calls,
          limits,
        };
        return brief.probe === undefined ? answerRange(context) : runTrials(context, brief.probe);
      });
    },
  );
  return outcome ?? 'stopped';
}
