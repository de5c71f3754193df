import type { Reason } from '../../schema/status.js';
import type { Reply } from '../model/reply.js';

const QUIET_BEFORE_WAITING = 10_000;

/** Whether a job's endpoint is answering, as one worker sees it. */
export class Health {
  #answers = 0;
  #trouble: { since: number; message: string; limited: boolean } | null = null;
  #probe: Promise<unknown> | null = null;

  /** A mark to pass to `answersSince`. */
  get mark(): number {
    return this.#answers;
  }

  observe(reply: Reply): void {
    if (reply.kind === 'completion' || reply.kind === 'rejected') {
      this.#answers++;
      this.#trouble = null;
    } else if (reply.kind !== 'blocked') {
      const limited = reply.kind === 'busy' && (reply.refusal === 'rate' || reply.refusal === 'ramp');
      this.#trouble = { since: this.#trouble?.since ?? Date.now(), message: reply.message, limited };
    }
  }

  /** Whether any call has been answered since the mark. If none has, one shared probe finds out. */
  async answersSince(mark: number, probe: () => Promise<unknown>): Promise<boolean> {
    if (this.#answers === mark) {
      this.#probe ??= probe().finally(() => {
        this.#probe = null;
      });
      await this.#probe;
    }
    return this.#answers > mark;
  }

  /** Why the job is not moving; null if it is; undefined before this worker can tell. */
  verdict(): Reason | null | undefined {
    if (this.#trouble === null) return this.#answers > 0 ? null : undefined;
    if (Date.now() - this.#trouble.since < QUIET_BEFORE_WAITING) return undefined;
    const { limited, message } = this.#trouble;
    return limited
      ? {
          code: 'rate-limited',
          message: `The account's rate limits are refusing every call: ${message}`,
          remedy: 'The job goes on by itself when they allow it.',
        }
      : {
          code: 'outage',
          message: `The model's endpoint is not answering: ${message}`,
          remedy: 'The job goes on by itself when it does.',
        };
  }
}
