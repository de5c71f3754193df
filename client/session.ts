import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import pLimit, { type LimitFunction } from 'p-limit';
import { grpcProxyArgs } from '../core/environment/proxy.js';
import type { Env, Settings } from '../core/environment/settings.js';
import { causesOf, codeOf, messageOf, serviceError } from '../core/errors.js';
import { jobQueue } from '../core/temporal/queues.js';
import { openLedger } from '../db/postgres/connection.js';
import { requireKnownVersion } from '../db/postgres/migrate.js';
import type { Ledger } from '../db/postgres/query.js';
import { sendWake } from '../db/postgres/wakes.js';
import { Polling } from './jobs/polling.js';

export { isOutage, withoutQuery } from '../db/postgres/connection.js';

const GRPC_UNAVAILABLE = 14;
const VERSION_CHECK_EVERY = 2000;
const SUBMISSIONS_AT_ONCE = 6;

/** A caller's connections. Temporal's is opened on first use, since most work needs only the ledger. */
export class Session {
  readonly ledger: Ledger;
  readonly settings: Settings;
  /** The caller's environment, which has its credentials. */
  readonly env: Env;
  readonly polling: Polling;
  /** Submissions take turns, since each holds a connection while it reads its input, and others must be left some. */
  readonly inTurn: LimitFunction = pLimit(SUBMISSIONS_AT_ONCE);
  #temporal: Promise<Client> | undefined;

  static async open(settings: Settings, env: Env, onLockWait?: () => void): Promise<Session> {
    return new Session(await openLedger(settings.databaseUrl, onLockWait), settings, env);
  }

  private constructor(ledger: Ledger, settings: Settings, env: Env) {
    this.ledger = ledger;
    this.settings = settings;
    this.env = env;
    this.polling = new Polling(ledger.db);
  }

  /** Runs `work` with a session whose writes and wake notifications are all in one transaction. */
  atomically<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const { ledger, settings, env } = this;
    return ledger.transaction((tx) =>
      work(new Session({ ...ledger, db: tx, transaction: (part) => part(tx) }, settings, env)),
    );
  }

  isReachable(): Promise<boolean> {
    return this.ledger.db.execute('select 1').then(
      () => true,
      () => false,
    );
  }

  /** Rejects once a later release has migrated the ledger, whose rows this one could then misread. */
  async watchVersion(): Promise<never> {
    for (;;) {
      await setTimeout(VERSION_CHECK_EVERY, undefined, { ref: false });
      await requireKnownVersion(this.ledger.db).catch((error: unknown) => {
        if (codeOf(error) === 'database-newer') throw error;
      });
    }
  }

  /** Has a worker tell the job's workflow that the ledger has changed. */
  wake(jobId: string): Promise<void> {
    return sendWake(this.ledger.db, jobId);
  }

  /** Runs a short workflow to its end, or for `milliseconds`. `verb` says what it does to the job. */
  async execute<Result>(
    type: string,
    verb: string,
    args: [jobId: string, ...unknown[]],
    milliseconds = 3_600_000,
  ): Promise<Result> {
    const client = await this.temporal();
    try {
      return await client.workflow.execute(type, {
        workflowId: `${type}-${args[0]}-${randomUUID().slice(0, 8)}`,
        args,
        taskQueue: jobQueue(this.ledger.id),
        workflowExecutionTimeout: milliseconds,
      });
    } catch (error) {
      const cause = causesOf(error).at(-1) ?? error;
      const { isGrpcServiceError } = await import('@temporalio/client');
      if (isGrpcServiceError(cause) && cause.code === GRPC_UNAVAILABLE)
        throw serviceError(
          'temporal-unreachable',
          `Could not ${verb} the job: Temporal is not answering.`,
          'Try again shortly; `stint doctor` shows what is in use.',
          error,
        );
      throw serviceError(
        `${verb}-failed`,
        `Could not ${verb} the job: ${messageOf(cause)}`,
        "Check that a worker is up and can read the job's folder.",
        error,
      );
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.ledger.close(), this.#temporal?.then((client) => client.connection.close())]);
  }

  temporal(): Promise<Client> {
    const { temporal, namespace } = this.settings;
    this.#temporal ??= import('@temporalio/client').then(
      ({ Client, Connection }) =>
        new Client({
          connection: Connection.lazy({ ...temporal, channelArgs: grpcProxyArgs(temporal.address) }),
          namespace,
        }),
    );
    return this.#temporal;
  }
}
