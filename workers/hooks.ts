import type { CustomCode } from '../activities/custom/code.js';
import { deliver } from '../activities/custom/hooks.js';
import { type Db, isOutage, withoutQuery } from '../db/connection.js';
import { jobsForHook } from '../db/deliveries.js';
import { messageOf } from '../schema/errors.js';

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
  async sweep(): Promise<void> {
    const [db, { hooks, log }] = [this.#db, this.#custom];
    for (const [name, hook] of hooks) {
      for (const { id: jobId } of await jobsForHook(db, name)) {
        const key = `${jobId} ${name}`;
        if (this.#underWay.has(key)) continue;
        const holding = { jobId, hook: name, holder: this.#worker };
        const delivering = deliver({ db, holding, hook, draining: this.#draining, log })
          .catch((error: unknown) => {
            if (!isOutage(error)) log(`The hook ${name} was not called: ${messageOf(withoutQuery(error))}`);
          })
          .finally(() => this.#underWay.delete(key));
        this.#underWay.set(key, delivering);
      }
    }
  }

  /** One last sweep, so that a program that has seen its job stop, and then closes, has had `onStop` called. */
  async finish(): Promise<void> {
    await Promise.all(this.#underWay.values());
    // If Postgres is away, what is due stays due for the next worker.
    await this.sweep().catch(() => {});
    await Promise.all(this.#underWay.values());
  }
}
