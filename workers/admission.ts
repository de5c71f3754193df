import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import { isGoing } from '../core/jobs/state.js';
import { getJob, type Job } from '../db/jobs/jobs.js';
import type { Db } from '../db/postgres/query.js';

const STARTING_AT_ONCE = 4;
const LOOK_EVERY = 100;
/** A job that cannot start, as when its host is away, holds up the next for this long. */
const LONGEST_START = 2000;

/**
 * Starts new jobs a few at a time, in the order in which they came. Of hundreds that are submitted together, the first
 * then finish early, and none times out waiting for the processor. A job has started once its first checkpoint passes.
 */
export class Admission {
  readonly #db: Db;
  readonly #wake: (job: Job) => Promise<void>;
  readonly #inTurn = pLimit(STARTING_AT_ONCE);
  readonly #queued = new Set<string>();

  constructor(db: Db, wake: (job: Job) => Promise<void>) {
    this.#db = db;
    this.#wake = wake;
  }

  /** Queues the job if it is new, and returns whether it is. If starting it fails, a later sweep offers it again. */
  offer(job: Job): boolean {
    if (job.seenEpoch > 0 || !isGoing(job)) return false;
    if (this.#queued.has(job.id)) return true;
    this.#queued.add(job.id);
    void this.#inTurn(() => this.#start(job.id))
      .catch(() => {})
      .finally(() => this.#queued.delete(job.id));
    return true;
  }

  async #start(jobId: string): Promise<void> {
    let job = await getJob(this.#db, jobId);
    if (job.seenEpoch === 0) await this.#wake(job);
    for (
      const giveUpAt = Date.now() + LONGEST_START;
      Date.now() < giveUpAt;
      job = await getJob(this.#db, jobId)
    ) {
      if (job.checkedEpoch > 0 || !isGoing(job)) return;
      await setTimeout(LOOK_EVERY);
    }
  }
}
