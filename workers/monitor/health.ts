import { setTimeout } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { sql } from 'drizzle-orm';
import type { Db } from '../../db/postgres/query.js';

/** Shorter than the time for which a scraper or a health check waits. */
const PATIENCE = 5000;

/** Null if the work fails or hangs. */
export function ifInTime<T>(work: Promise<T>): Promise<T | null> {
  return Promise.race([work.catch(() => null), setTimeout(PATIENCE, null, { ref: false })]);
}

/** Asks both services now, since an idle worker may not have used Temporal for a minute. */
export async function unreachableService(db: Db, temporal: Client): Promise<string | null> {
  const { namespace } = temporal.options;
  const [ledger, described] = await Promise.all([
    ifInTime(db.execute(sql`select`)),
    ifInTime(
      temporal.withDeadline(Date.now() + PATIENCE, () =>
        temporal.workflowService.describeNamespace({ namespace }),
      ),
    ),
  ]);
  return ledger === null ? 'cannot reach Postgres' : described === null ? 'cannot reach Temporal' : null;
}
