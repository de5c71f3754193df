import { z } from 'zod';

const dollars = z.number().min(0);

/** US dollars per million tokens. Left out, a cache write costs 1.25 times input and a read a tenth. */
export const priceSchema = z.strictObject({
  input: dollars,
  output: dollars,
  cacheWrite: dollars.optional(),
  cacheRead: dollars.optional(),
});

export type Price = z.infer<typeof priceSchema> & {
  /** Every price is multiplied by `factor` for a prompt of more than `tokens`, unless output has its own. */
  long?: { tokens: number; factor: number; outputFactor?: number };
};

export interface Usage {
  input: number;
  cacheWrite: number;
  cacheRead: number;
  output: number;
}
