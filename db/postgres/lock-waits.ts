import { setTimeout } from 'node:timers/promises';
import type pg from 'pg';

const POLL_EVERY = 1000;

/** Calls `onWait` once each time a connection of the pool has waited for a lock for over a second. */
export function watchLocks(pool: pg.Pool, onWait: () => void): void {
  const busy = new Set<pg.PoolClient & { processID?: number }>();
  pool.on('acquire', (client) => busy.add(client)).on('release', (_error, client) => busy.delete(client));

  async function isWaiting(): Promise<boolean> {
    if (busy.size === 0) return false;
    const waits = `select from pg_locks where pid = any($1) and waitstart < now() - interval '1 second'`;
    const found = await pool.query(waits, [[...busy].map((client) => client.processID)]);
    return found.rows.length > 0;
  }
  async function poll(): Promise<void> {
    for (let was = false; !pool.ending; await setTimeout(POLL_EVERY, null, { ref: false })) {
      // The query that is waiting reports any outage.
      const is = await isWaiting().catch(() => false);
      if (is && !was) onWait();
      was = is;
    }
  }
  void poll();
}
