import type { CustomCode } from '../activities/custom/code.js';
import { deliver, hasStopped } from '../activities/custom/hooks.js';
import { messageOf } from '../core/errors.js';
import { jobsForHook } from '../db/jobs/deliveries.js';
import type { Job } from '../db/jobs/jobs.js';
import { isOutage, withoutQuery } from '../db/postgres/connection.js';
import type { Db } from '../db/postgres/query.js';

/** For how long a worker that is stopping goes on giving a stopped job's results to its hooks. */
const LAST_CALLS = 10_000;

/** Runs a worker's hooks: side by side for different jobs and hooks, so that a slow one holds up no other. */
export class HookRunner {
  readonly #db: Db;
  readonly #worker: string;
  readonly #custom: CustomCode;
  readonly #draining: AbortSignal;
  readonly #underWay = new Map<string, Promise<void>>();

  constructor(db: Db, worker: string, custom: CustomCode, draining: AbortSignal) {
    this.#db = db;
    this.#worker = worker;
    this.#custom = custom;
    this.#draining = draining;
  }

  /** Begins the deliveries that are due, and does not wait for them. */
  sweep(): Promise<void> {
    return this.#begin(() => true, this.#draining);
  }

  /** So that a program that has seen its job stop, and then closes, has had the last results and `onStop`. */
  async finish(): Promise<void> {
    await Promise.all(this.#underWay.values());
    // If Postgres is away, what is due stays due for the next worker.
    await this.#begin(hasStopped, AbortSignal.timeout(LAST_CALLS)).catch(() => {});
    await Promise.all(this.#underWay.values());
  }

  async #begin(isWanted: (job: Job) => boolean, enough: AbortSignal): Promise<void> {
    const [db, { hooks, log }] = [this.#db, this.#custom];
    for (const [name, hook] of hooks) {
      for (const { id: jobId } of (await jobsForHook(db, name)).filter(isWanted)) {
        const key = `${jobId} ${name}`;
        if (this.#underWay.has(key)) continue;
        const holding = { jobId, hook: name, holder: this.#worker };
        const delivering = deliver({ db, holding, hook, enough, log })
          .catch((error: unknown) => {
            if (!isOutage(error)) log(`The hook ${name} was not called: ${messageOf(withoutQuery(error))}`);
          })
          .finally(() => this.#underWay.delete(key));
        this.#underWay.set(key, delivering);
      }
    }
  }
}
