import type { Reason } from '../../schema/status.js';
import type { Reply } from '../model/reply.js';

const QUIET_BEFORE_WAITING = 10_000;

/** Whether a job's endpoint is answering, as one worker sees it. */
export class Health {
  /** By model, since a fallback can be down while the job's own is up. */
  readonly #answers = new Map<string, number>();
  readonly #probes = new Map<string, Promise<unknown>>();
  #trouble: { since: number; message: string; limited: boolean } | null = null;
  #slowest = 0;

  /** The least deadline, in seconds, that is fair to a call: twice the longest that an answer has taken. */
  get patience(): number {
    return 2 * this.#slowest;
  }

  answeredIn(seconds: number): void {
    this.#slowest = Math.max(this.#slowest, seconds);
  }

  /** A mark to pass to `answersSince`. */
  mark(model: string): number {
    return this.#answers.get(model) ?? 0;
  }

  observe(model: string, reply: Reply): void {
    if (reply.kind === 'completion' || reply.kind === 'rejected') {
      this.#answers.set(model, this.mark(model) + 1);
      this.#trouble = null;
    } else if (reply.kind !== 'blocked') {
      const limited = reply.kind === 'busy' && (reply.refusal === 'rate' || reply.refusal === 'ramp');
      this.#trouble = { since: this.#trouble?.since ?? Date.now(), message: reply.message, limited };
    }
  }

  /** Whether any call has been answered since the mark. If none has, one shared probe finds out. */
  async answersSince(model: string, mark: number, probe: () => Promise<unknown>): Promise<boolean> {
    if (this.mark(model) === mark) {
      const probing = this.#probes.get(model) ?? probe().finally(() => this.#probes.delete(model));
      this.#probes.set(model, probing);
      await probing;
    }
    return this.mark(model) > mark;
  }

  /** Why the job is not moving; null if it is; undefined before this worker can tell. */
  verdict(): Reason | null | undefined {
    if (this.#trouble === null) return this.#answers.size > 0 ? null : undefined;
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
