import { EXTRACTIVE_MODEL } from '../schema/calls/endpoint.js';
import type { Price, Usage } from '../schema/calls/prices.js';

export const PRICES_DATE = '2026-12-25';

/** Anthropic's list prices. Those of Mythos 5.2 are assumed to be Fable's, and the cache prices of 5.6 those of 5.5. */
const PRICES: Record<string, Price> = {
  'claude-fable-5-2': { input: 8, output: 40, cacheRead: 0.2 },
  'claude-mythos-5-2': { input: 8, output: 40, cacheRead: 0.2 },
  'claude-fable-5-1': { input: 10, output: 50, cacheRead: 0.25 },
  'claude-mythos-5-1': { input: 10, output: 50, cacheRead: 0.25 },
  'claude-fable-5': { input: 10, output: 50 },
  'claude-mythos-5': { input: 10, output: 50 },
  'claude-opus-5-6': { input: 4, output: 20, cacheRead: 0.2 },
  'claude-opus-5-5': { input: 4, output: 20, cacheRead: 0.2 },
  'claude-opus-5': { input: 5, output: 25 },
  'claude-opus-4-8': { input: 5, output: 25 },
  'claude-opus-4-7': { input: 5, output: 25 },
  'claude-opus-4-6': { input: 5, output: 25 },
  'claude-opus-4-5': { input: 5, output: 25 },
  'claude-sonnet-5-6': { input: 2, output: 10, cacheRead: 0.1 },
  'claude-sonnet-5-5': { input: 2, output: 10, cacheRead: 0.1 },
  'claude-sonnet-5': { input: 2, output: 10 },
  'claude-sonnet-4-6': { input: 3, output: 15 },
  'claude-haiku-5-5': { input: 0.1, output: 0.5, long: { tokens: 100_000, factor: 5 } },
  'claude-haiku-4-5': { input: 1, output: 5 },
  [EXTRACTIVE_MODEL]: { input: 0, output: 0 },
};

/** Message Batches cost half. */
export const BATCH_DISCOUNT = 0.5;

/** Null when the price is unknown. A dated id costs what its model does. */
export function priceOf(model: string, overrides: Record<string, Price> = {}): Price | null {
  const table = new Map(Object.entries({ ...PRICES, ...overrides }));
  return table.get(model) ?? table.get(model.replace(/-\d{8}$/, '')) ?? null;
}

/** Inference that is kept in the US costs a tenth more. A workspace's settings can ask for it unseen. */
export const DEAREST_GEO = 'us';

/** In US dollars, for one call. */
export function costOf(
  price: Price,
  { input, cacheWrite, cacheRead, output }: Usage,
  geo?: string | null,
): number {
  const factor = price.long && input + cacheWrite + cacheRead > price.long.tokens ? price.long.factor : 1;
  const perMillion =
    input * price.input +
    cacheWrite * (price.cacheWrite ?? 1.25 * price.input) +
    cacheRead * (price.cacheRead ?? 0.1 * price.input) +
    output * price.output;
  return (factor * (geo === DEAREST_GEO ? 1.1 : 1) * perMillion) / 1e6;
}
