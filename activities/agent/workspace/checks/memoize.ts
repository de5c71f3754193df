import pMemoize from 'p-memoize';
import QuickLRU from 'quick-lru';
import type { Folders } from '../types.js';

/** Caches a function of a snapshot, which never changes, by the job's state folder and the other arguments. */
export function memoize<Args extends unknown[]>(
  find: (folders: Folders, ...args: Args) => Promise<string[]>,
): (folders: Folders, ...args: Args) => Promise<string[]> {
  return pMemoize(find, {
    cache: new QuickLRU<string, string[]>({ maxSize: 200 }),
    cacheKey: ([{ state }, ...args]) => JSON.stringify([state, args]),
  });
}
