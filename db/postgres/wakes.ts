/**
 * A client uses NOTIFY to tell workers that it has changed a job, and they signal its workflow. Commands therefore need
 * not load Temporal's client. A notification can be lost, so workers also sweep the ledger.
 */
import { sql } from 'drizzle-orm';
import pg from 'pg';
import { connectionTo } from './connection.js';
import type { Db } from './query.js';

const CHANNEL = 'stint_wake';

export async function sendWake(db: Db, jobId: string): Promise<void> {
  await db.execute(sql`select pg_notify(${CHANNEL}, ${jobId})`);
}

/** Returns a function to call now and then, which connects if the connection is not up. */
export function wakeListener(url: string, onWake: (jobId: string) => void): () => Promise<void> {
  let client: pg.Client | null = null;
  return async () => {
    if (client !== null) return;
    const opened = new pg.Client(connectionTo(url));
    const drop = (): void => {
      if (client === opened) client = null;
      opened.end().catch(() => {});
    };
    client = opened.on('error', drop).on('notification', ({ payload = '' }) => onWake(payload));
    try {
      await opened.connect();
      await opened.query(`listen ${CHANNEL}`);
    } catch (error) {
      drop();
      throw error;
    }
  };
}
