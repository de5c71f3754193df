import { DrizzleQueryError } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import { codeOf, messageOf, StintError, serviceError } from '../../core/errors.js';
import { identity } from '../tables/jobs.js';
import { declareVersion, explainFenced } from './fence.js';
import { watchLocks } from './lock-waits.js';
import { knownVersion, migrate } from './migrate.js';
import type { Db, Ledger } from './query.js';
import { only } from './query.js';

/**
 * The timeout and keepalive release the locks of a frozen or dead process. JIT only slows queries of this size. The
 * rest overrides server or role defaults: the queries assume read committed, a large input is one long transaction, and
 * an asynchronous commit could be lost and leave the files ahead of the ledger.
 */
const SESSION = `
  set idle_in_transaction_session_timeout = '10s'; set tcp_keepalives_idle = 30; set jit = off;
  set default_transaction_isolation = 'read committed'; set statement_timeout = 0; set lock_timeout = 0;
  select set_config('transaction_timeout', '0', false) where current_setting('transaction_timeout', true) is not null;
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

/** With the default keepalive, a server that died without closing the connection is noticed only after two hours. */
export function connectionTo(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    application_name: 'stint',
    connectionTimeoutMillis: 15_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/** A query may wait this long for a connection. A busy pool is no outage, so that is far longer than connecting may take. */
const LONGEST_QUEUE = 300_000;

/** Connects, and brings the schema up to date. `onLockWait` is called whenever a query has begun to wait for a lock. */
export async function openLedger(url: string, onLockWait?: () => void): Promise<Ledger> {
  const pool = new pg.Pool({
    connectionTimeoutMillis: LONGEST_QUEUE,
    // Prepared statements last as long as their connection.
    maxLifetimeSeconds: 300,
    // The pool would give each connection its own timeout.
    Client: class extends pg.Client {
      constructor() {
        super(connectionTo(url));
      }
    },
    onConnect: (client) => client.query(`${SESSION}; ${declareVersion(knownVersion())}`),
  });
  // A lost connection also fails its query, which is where it is handled.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  if (onLockWait !== undefined) watchLocks(pool, onLockWait);

  // Drizzle's own transactions leak the connection when BEGIN fails, as it does after a restart.
  async function transaction<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    const client = await pool.connect();
    let broken = false;
    try {
      await client.query('begin');
      const result = await work(drizzle(client, { casing: 'snake_case' }));
      await client.query('commit');
      return result;
    } catch (error) {
      await client.query('rollback').catch(() => {
        broken = true;
      });
      throw error;
    } finally {
      client.release(broken);
    }
  }

  const db = drizzle(pool, { casing: 'snake_case' });
  try {
    await migrate(db, transaction);
    const { id } = only(await db.select().from(identity));
    return { id, db, transaction, close: () => pool.end() };
  } catch (error) {
    await pool.end();
    if (error instanceof StintError) throw error;
    throw serviceError(
      isOutage(error) ? 'database-unreachable' : 'database-refused',
      `Cannot open the ledger: ${messageOf(withoutQuery(error))}`,
      'Check that Postgres is up and STINT_DATABASE_URL is right; `stint doctor` shows what is in use.',
      withoutQuery(error),
    );
  }
}

/** Drizzle's errors quote a query's parameters, which hold users' text. The cause does not. */
export function withoutQuery(error: unknown): unknown {
  return error instanceof DrizzleQueryError ? explainFenced(error.cause) : error;
}

/** Whether Postgres was unreachable, so that trying again can help. */
export function isOutage(wrapped: unknown): boolean {
  const error = withoutQuery(wrapped);
  if (error instanceof pg.DatabaseError) return /^(08|57P|53300|25P03)/.test(error.code ?? '');
  const lost = /^(ECONN|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|EAI_AGAIN)/;
  return (
    lost.test(codeOf(error) ?? '') ||
    /connection (terminated|error)|trying to connect|timeout expired/i.test(messageOf(error))
  );
}
