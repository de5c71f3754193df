import { z } from 'zod';
import { MODES } from '../batch/shipment.js';
import { priceSchema } from '../calls/prices.js';

const count = (most: number): z.ZodInt => z.int().min(1).max(most);
const name = z.string().min(1);

/** How the work is done. Changing one never makes a revision or buys an answer again. */
export const limitsSchema = z.strictObject({
  /** Calls in flight, over all workers. */
  concurrency: count(2000).optional(),
  /** Seconds allowed for the first try of a call. */
  timeout: z.number().positive().max(3600).optional(),
  maxTokens: count(128_000).optional(),
  /** A record whose window would be larger is split. */
  windowTokens: z.int().min(1000).max(1_000_000).optional(),
  /** How many short records may share a call. */
  pack: count(200).optional(),
  /** `batch` uses Message Batches: half the price, and up to a day's wait. */
  mode: z.enum(MODES).optional(),
  /** How many answers a record may get from the job's model before it fails its checks for good. */
  attempts: count(10).optional(),
  /** Tried once after that. */
  fallbackModel: name.optional(),
  /** Buy answers that other jobs have, instead of using theirs. */
  fresh: z.boolean().optional(),
  /** The most that the job may spend, in US dollars, over all its revisions. `none` lifts the default. */
  budget: z.union([z.number().positive(), z.literal('none')]).optional(),
  /** Ceilings on the job's own use of the account. */
  requestsPerMinute: z.int().positive().optional(),
  inputTokensPerMinute: z.int().positive().optional(),
  outputTokensPerMinute: z.int().positive().optional(),
  /** By model, in place of the built-in table. */
  prices: z.record(name, priceSchema).optional(),
});
