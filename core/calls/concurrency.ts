/** How many calls a job has in flight, and how its workers share them. */
import type { Options } from '../../schema/jobs/options.js';
import { limitsOf } from '../jobs/limits.js';

/** The upper limit of automatic concurrency. */
const MOST_CONCURRENCY = 512;
const GROWTH = 1.5;
const GROW_EVERY = 400;

export function concurrencyOf(options: Options, grown: number | undefined): number {
  return options.concurrency ?? Math.max(limitsOf(options).concurrency, grown ?? 0);
}

/** The most that an automatic concurrency may become, `milliseconds` after it last grew. */
export function growthLimit(present: number, milliseconds: number): number {
  return Math.min(MOST_CONCURRENCY, milliseconds >= GROW_EVERY ? Math.ceil(GROWTH * present) : present);
}

/** An even share for the worker at `rank`, but no more than the others have left free. */
export function slotsFor(rank: number, held: number[], concurrency: number): number {
  const taken = held.reduce((total, slots, at) => total + (at === rank ? 0 : slots), 0);
  const fair = Math.floor(concurrency / held.length) + (rank < concurrency % held.length ? 1 : 0);
  return Math.max(0, Math.min(fair, concurrency - taken));
}
