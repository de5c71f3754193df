import { BATCH_DISCOUNT, costOf } from '../../core/prices.js';
import { priceOf } from '../../providers/index.js';
import type { Batch, Call, Simulator } from '../simulator/index.js';
import { numberOf, type User } from '../support/product.js';
import { until } from '../support/wait.js';

export const RUN = 'run in.jsonl --out out --mode batch --json';

export const sizes = (model: Simulator) => model.batches.map((batch) => batch.entries.length);
export const realTime = (model: Simulator) => model.calls.filter((call) => !call.batch);
export const numbers = (calls: readonly Call[]) => calls.map(numberOf).sort((a, b) => a - b);
export const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);

/** The provider's nth Message Batch, from 1, once the ledger has its id. */
export async function shipped(user: User, model: Simulator, nth: number): Promise<Batch> {
  await model.waitForBatches(nth);
  const batch = model.batches[nth - 1];
  await until(
    async () => (await user.sql('select 1 from stint.shipments where provider_id = $1', [batch.id]))[0],
  );
  return batch;
}

/** What the simulator billed, by its own log. */
export function billed(model: Simulator) {
  const price = priceOf({}, 'claude-haiku-5-5');
  if (price === null) throw new Error('The default model has no price.');
  return model.calls.reduce((sum, { usage, batch }) => {
    const dollars = costOf(price, {
      input: usage?.input_tokens ?? 0,
      cacheWrite: usage?.cache_creation_input_tokens ?? 0,
      cacheRead: usage?.cache_read_input_tokens ?? 0,
      output: usage?.output_tokens ?? 0,
    });
    return sum + dollars * (batch ? BATCH_DISCOUNT : 1);
  }, 0);
}
