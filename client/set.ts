import { getJob, interruptJob, type Job, lockJob, updateJob } from '../db/jobs.js';
import { usageError } from '../schema/errors.js';
import { unknownPrice } from '../schema/money.js';
import { limitsSchema, type Options } from '../schema/options.js';
import { priceOf } from '../schema/prices.js';
import { briefOf } from './brief.js';
import { parseOptions } from './options.js';
import type { Session } from './session.js';

type LimitName = keyof typeof limitsSchema.shape;

/** Null removes a limit, or restores its default. */
export type LimitChanges = { [Name in LimitName]?: Options[Name] | null };

/** Refuses a budget that could not be kept. */
export function requirePrices(options: Options): void {
  const brief = briefOf(options);
  if (options.budget === undefined) return;
  for (const model of [brief.model, options.fallbackModel]) {
    if (model === undefined || priceOf(model, options.prices) !== null) continue;
    const { code, message, remedy } = unknownPrice(model);
    throw usageError(code, message, remedy);
  }
}

/**
 * Changes a job's limits, and returns its options as they now are. Nothing is resumed, and only a mode
 * interrupts: the workers read the limits whenever they renew their leases.
 */
export async function setLimits(session: Session, jobId: string, changes: LimitChanges): Promise<Options> {
  const entries = Object.entries(changes).filter(([, value]) => value !== undefined);
  if (entries.length === 0) return (await getJob(session.ledger.db, jobId)).options;
  const other = entries.find(([name]) => !Object.hasOwn(limitsSchema.shape, name));
  if (other !== undefined)
    throw usageError('bad-options', `${other[0]} is not a limit.`, 'Run the job again to change it.');

  const result = await session.ledger.transaction(async (tx) => {
    const options = changed(await lockJob(tx, jobId), changes, entries);
    requirePrices(options);
    await updateJob(tx, jobId, { options });
    if (changes.mode !== undefined) await interruptJob(tx, jobId, {});
    return options;
  });
  if (changes.mode !== undefined) await session.wake(jobId);
  return result;
}

function changed({ options }: Job, { prices }: LimitChanges, entries: [string, unknown][]): Options {
  return parseOptions({
    ...options,
    ...Object.fromEntries(entries.map(([name, value]) => [name, value ?? undefined])),
    ...(prices ? { prices: { ...options.prices, ...prices } } : {}),
  });
}
