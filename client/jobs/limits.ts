import { usageError } from '../../core/errors.js';
import { priceOf } from '../../core/prices.js';
import { unknownPrice } from '../../core/text/money.js';
import { getJob, interruptJob, type Job, lockJob, updateJob } from '../../db/jobs/jobs.js';
import { agentJobLimitsSchema } from '../../schema/agent/job-file.js';
import { agentLimitsSchema } from '../../schema/agent/limits.js';
import { limitsSchema, type Options } from '../../schema/jobs/options.js';
import type { JobKind } from '../../schema/jobs/status.js';
import { briefOf } from '../batch/brief.js';
import type { Session } from '../session.js';
import { flagOf, parseOptions } from './options.js';

const LIMITS = { ...limitsSchema.shape, ...agentLimitsSchema.shape };
type LimitName = keyof typeof LIMITS;

/** Null removes a limit, or restores its default. */
type LimitChanges = { [Name in LimitName]?: Options[Name] | null };

/** A probe's trial is one real-time call, of the size that it is meant to have. */
const probeLimitsSchema = limitsSchema.omit({
  windowTokens: true,
  pack: true,
  mode: true,
  attempts: true,
  fallbackModel: true,
});

const KINDS = {
  batch: { noun: 'a batch', schema: limitsSchema },
  sample: { noun: 'a batch', schema: limitsSchema },
  agent: { noun: 'an agent job', schema: agentJobLimitsSchema },
  probe: { noun: 'a probe', schema: probeLimitsSchema },
};

export function isLimitOf(kind: JobKind, name: string): boolean {
  return name in KINDS[kind].schema.shape;
}

/** Refuses a limit that only another kind of job has. */
export function requireLimitsOf(kind: JobKind, given: object): void {
  const [name] =
    Object.entries(given).find(
      ([key, value]) => value !== undefined && key in LIMITS && !isLimitOf(kind, key),
    ) ?? [];
  if (name === undefined) return;
  const message = `${flagOf(name)} is not a limit of ${KINDS[kind].noun}.`;
  throw usageError('bad-options', message, "`stint set <job>` lists the job's limits.");
}

/** Refuses a budget that could not be kept. */
export function requirePrices(options: Options): void {
  const brief = briefOf(options);
  if (typeof options.budget !== 'number') return;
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
