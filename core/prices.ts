import type { Price, Usage } from '../schema/calls/prices.js';

export const PRICES_DATE = '2026-12-25';

/** Providers' batches cost half. */
export const BATCH_DISCOUNT = 0.5;

/** A dated id costs what its model does, and draws on the same rate limits. */
export function withoutDate(model: string): string {
  return model.replace(/[-@](\d{8}|\d{4}-\d\d-\d\d)$/, '');
}

/** What a call costs more when it is kept in one region. No reply has a higher `surcharge`. */
export const REGIONAL_SURCHARGE = 1.1;

/** In US dollars, for one call. */
export function costOf(price: Price, { input, cacheWrite, cacheRead, output }: Usage, surcharge = 1): number {
  const long = price.long && input + cacheWrite + cacheRead > price.long.tokens ? price.long : undefined;
  const { factor = 1, outputFactor = factor } = long ?? {};
  const prompt =
    input * price.input +
    cacheWrite * (price.cacheWrite ?? 1.25 * price.input) +
    cacheRead * (price.cacheRead ?? 0.1 * price.input);
  return (surcharge * (factor * prompt + outputFactor * output * price.output)) / 1e6;
}

export function scaled(price: Price, factor: number): Price {
  const { input, output, cacheWrite, cacheRead } = price;
  return {
    ...price,
    input: input * factor,
    output: output * factor,
    cacheWrite: cacheWrite && cacheWrite * factor,
    cacheRead: cacheRead && cacheRead * factor,
  };
}
