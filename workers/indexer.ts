import { setTimeout } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../core/errors.js';
import { isOutage, withoutQuery } from '../db/postgres/connection.js';
import type { Ledger } from '../db/postgres/query.js';
import { isLedgerQuiet, unindexedPasses } from '../db/search/backlog.js';
import { indexPages, type Standing } from '../db/search/indexing.js';

const LOOK_EVERY = 3000;

/**
 * Brings the search index up to date while no job is running, and gives way within a page when one starts.
 * Nothing depends on it: a search indexes whatever this has not.
 */
export class Indexer {
  busy = false;
  readonly #ledger: Ledger;
  readonly #log: Logger;
  readonly #draining: AbortSignal;
  /** Passes that are left to the next search, which will report the error to a person. */
  readonly #failed = new Set<number>();

  constructor(ledger: Ledger, log: Logger, draining: AbortSignal) {
    this.#ledger = ledger;
    this.#log = log;
    this.#draining = draining;
  }

  async run(): Promise<void> {
    for (await setTimeout(LOOK_EVERY); !this.#draining.aborted; await setTimeout(LOOK_EVERY)) {
      // The sweeper reports a ledger that is out of reach.
      await this.#look().catch(() => {});
      this.busy = false;
    }
  }

  async #look(): Promise<void> {
    if (!(await this.#hasTime())) return;
    for (const pass of await unindexedPasses(this.#ledger.db)) {
      if (!this.#failed.has(pass.id) && !(await this.#index(pass))) return;
    }
  }

  /** False if it had to give way. */
  async #index(pass: Standing): Promise<boolean> {
    this.busy = true;
    try {
      for await (const _ of indexPages(this.#ledger, pass)) if (!(await this.#hasTime())) return false;
    } catch (error) {
      if (isOutage(error)) throw error;
      this.#failed.add(pass.id);
      this.#log.warn({ job: pass.jobId, error: messageOf(withoutQuery(error)) }, 'a job was not indexed');
    }
    return true;
  }

  async #hasTime(): Promise<boolean> {
    return !this.#draining.aborted && (await isLedgerQuiet(this.#ledger.db));
  }
}
