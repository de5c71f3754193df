/** How many calls a job has in flight, and how its workers share them. */
import type { Options } from '../../schema/jobs/options.js';
import { limitsOf } from '../jobs/limits.js';
import { sum } from '../text/counts.js';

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

/** What a worker holds of a job's concurrency, and its own cap. */
export interface Share {
  slots: number;
  maxCalls: number | null;
}

/** An even share for the worker at `rank` of what capped workers cannot use, but no more than the others have left free. */
export function slotsFor(rank: number, workers: Share[], concurrency: number): number {
  const taken = sum(workers.toSpliced(rank, 1), ({ slots }) => slots);
  const smallestFirst = workers
    .map(({ maxCalls }, at) => ({ at, most: maxCalls ?? concurrency }))
    .sort((a, b) => a.most - b.most);
  let left = concurrency;
  for (const [nth, { at, most }] of smallestFirst.entries()) {
    const share = Math.min(most, Math.ceil(left / (workers.length - nth)));
    if (at === rank) return Math.max(0, Math.min(share, concurrency - taken));
    left -= share;
  }
  return 0;
}

/**
 * The task queue of each stint that runs at once, given one for each worker. A worker has three, and a lone one four, so
 * that neither a slow call nor the gap between two stints leaves its slots idle.
 */
export function lanesFor<Queue>(queues: Queue[]): Queue[] {
  return Array<Queue[]>(queues.length === 1 ? 4 : 3)
    .fill(queues)
    .flat();
}

/**
 * How many calls a stint should make on a worker with this many slots. A new stint reserves its money in steps, and the
 * more slots wait for those, the longer it must run to make up for them.
 */
export function callsPerStint(slots: number): number {
  return Math.ceil(Math.max(32, slots * Math.max(8, slots / 2)));
}
