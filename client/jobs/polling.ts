import { setTimeout } from 'node:timers/promises';
import { stateMarks } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';

/** How often the one follower of a session reads its job's progress. */
export const POLL_EVERY = 200;
const LOOK_EVERY = 40;
/** Both grow with the time for which a job has been followed, so that a long job loses little processor time to them. */
const SLOWER_EVERY = 3000;
const MOST_SLOWING = 4;

/** `mark` is what its job's state was when it was last woken. */
interface Follower {
  jobId: string;
  mark?: string;
  startedAt: number;
}

function slowing({ startedAt }: Follower): number {
  return Math.min(MOST_SLOWING, 1 + (Date.now() - startedAt) / SLOWER_EVERY);
}

/**
 * Paces all who follow jobs through one session. One small query looks for changes of state in all their jobs. Progress
 * takes many queries to read, so the more followers there are, the less often each is woken for that.
 */
export class Polling {
  readonly #db: Db;
  readonly #waiting = new Map<Follower, { since: number; signal?: AbortSignal; wake(): void }>();
  #isLooking = false;

  constructor(db: Db) {
    this.#db = db;
  }

  /** Returns a function that waits until it is time to read the job again, or until `signal` is aborted. */
  follow(jobId: string, signal?: AbortSignal): () => Promise<void> {
    const follower: Follower = { jobId, mark: '', startedAt: Date.now() };
    return () =>
      new Promise((wake) => {
        this.#waiting.set(follower, { since: Date.now(), signal, wake });
        if (!this.#isLooking) void this.#look();
      });
  }

  async #look(): Promise<void> {
    this.#isLooking = true;
    while (this.#waiting.size > 0) {
      await setTimeout(LOOK_EVERY * Math.min(...[...this.#waiting.keys()].map(slowing)));
      const waiting = [...this.#waiting];
      // After a failure everyone is woken, and meets it in their own reading.
      const marks = await stateMarks(
        this.#db,
        waiting.map(([{ jobId }]) => jobId),
      ).catch(() => undefined);
      for (const [follower, { since, signal, wake }] of waiting) {
        const mark = marks?.get(follower.jobId);
        const isDue = Date.now() - since >= POLL_EVERY * Math.max(slowing(follower), waiting.length / 2);
        if (mark !== undefined && mark === follower.mark && !isDue && !signal?.aborted) continue;
        follower.mark = mark;
        this.#waiting.delete(follower);
        wake();
      }
    }
    this.#isLooking = false;
  }
}
