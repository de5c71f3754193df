import { priceOf } from '../../core/prices.js';
import { readSpend } from '../../db/calls/spending.js';
import type { Db } from '../../db/postgres/connection.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Estimate } from '../batch/estimate.js';

const LEAST_DOLLARS = 5;

/** The cap for a job whose user has chosen none: what it has spent, and twice the estimate of what is left. */
export async function defaultBudget(
  db: Db,
  jobId: string,
  { model, fallbackModel = model, prices }: Options & { model: string },
  { dollars }: Estimate,
): Promise<number | undefined> {
  const priced = [model, fallbackModel].map((name) => priceOf(name, prices));
  if (!priced.some((price) => price !== null && price.input + price.output > 0)) return undefined;
  const spent = (await readSpend(db, jobId, true)).dollars ?? 0;
  return Math.ceil(100 * (spent + Math.max(LEAST_DOLLARS, 2 * (dollars ?? 0)))) / 100;
}
