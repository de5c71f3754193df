/** Settings of V8's garbage collector, for the processes that handle every record. */
import { setFlagsFromString } from 'node:v8';

/**
 * Each minor collection copies what the calls in flight hold, so a busy worker is faster with fewer of them.
 * V8 reads this only as Node starts.
 */
export const YOUNG_HEAP = '--max-semi-space-size=32';

/** Left alone, V8 lets garbage grow to three times what is in use before it collects. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=100');
}
