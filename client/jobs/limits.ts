import { usageError } from '../../core/errors.js';
import { requireLimitsOf } from '../../core/jobs/kinds.js';
import { getJob, interruptJob, type Job, lockJob, updateJob } from '../../db/jobs/jobs.js';
import { requirePrices } from '../../providers/terms.js';
import { agentLimitsSchema } from '../../schema/agent/limits.js';
import { limitsSchema } from '../../schema/jobs/limits.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Session } from '../session.js';
import { parseOptions } from './options.js';

const LIMITS = { ...limitsSchema.shape, ...agentLimitsSchema.shape };
type LimitName = keyof typeof LIMITS;

/** Null removes a limit, or restores its default. */
type LimitChanges = { [Name in LimitName]?: Options[Name] | null };

/**
 * Changes a job's limits, and returns its options as they now are. Nothing is resumed, and only a change of mode
 * interrupts the job, since the workers read the limits whenever they renew their leases.
 */
export async function setLimits(session: Session, jobId: string, changes: LimitChanges): Promise<Options> {
  const entries = Object.entries(changes).filter(([, value]) => value !== undefined);
  if (entries.length === 0) return (await getJob(session.ledger.db, jobId)).options;
  const other = entries.find(([name]) => !Object.hasOwn(LIMITS, name));
  if (other !== undefined)
    throw usageError('bad-options', `${other[0]} is not a limit.`, 'Run the job again to change it.');

  const result = await session.ledger.transaction(async (tx) => {
    const job = await lockJob(tx, jobId);
    requireLimitsOf(job.kind, changes);
    const options = changed(job, changes, entries);
    requirePrices(options);
    await updateJob(tx, jobId, { options });
    if (changes.mode !== undefined) await interruptJob(tx, jobId, {});
    return options;
  });
  if (changes.mode !== undefined) await session.wake(jobId);
  return result;
}

function changed({ options }: Job, { prices, budget }: LimitChanges, entries: [string, unknown][]): Options {
  return parseOptions({
    ...options,
    ...Object.fromEntries(entries.map(([name, value]) => [name, value ?? undefined])),
    ...(budget === null && { budget: 'none' }),
    ...(prices ? { prices: { ...options.prices, ...prices } } : {}),
  });
}
