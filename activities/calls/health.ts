import { moment } from '../../core/text/counts.js';
import type { Reply } from '../../schema/calls/reply.js';
import type { Reason } from '../../schema/jobs/status.js';

const QUIET_BEFORE_WAITING = 10_000;
/** After a long `retry-after`, the job is reported as waiting once no call has been answered for this long. */
const QUIET_BEFORE_LONG_WAIT = 2000;
const LATEST_DATE = Date.UTC(9999, 0);
/** Consecutive rejections before the endpoint is suspected. Once it has worked, the records are the likelier cause. */
const MOST_REJECTIONS = { atFirst: 3, later: 25 };
const MOST_FOREIGN_REPLIES = 5;
/** The longest wait between two tries, in seconds. An outage often ends sooner than `retry-after` says. */
export const LONGEST_WAIT = 60;

type Ping = () => Promise<Reply | undefined>;

/** Whether a job's endpoint is answering, as one worker sees it. */
export class Health {
  /** By model, since a fallback can be down while the job's own is up. */
  readonly #answers = new Map<string, number>();
  readonly #pings = new Map<string, Promise<Reply | undefined>>();
  #trouble: { since: number; message: string; limited: boolean } | null = null;
  #slowest = 0;
  #answeredAt = 0;
  #foreignReplies = 0;
  #rejections = 0;
  #hasWorked = false;
  /** The last `retry-after` that was longer than Stint waits. */
  #longWait: { askedAt: number; until: number; message: string; limited: boolean } | null = null;

  /** Whether something other than the API has been answering every call. */
  get isIntercepted(): boolean {
    return this.#foreignReplies >= MOST_FOREIGN_REPLIES;
  }

  /** The minimum timeout for a call, in seconds: twice as long as the slowest answer so far. */
  get minimumTimeout(): number {
    return 2 * this.#slowest;
  }

  answeredIn(seconds: number): void {
    this.#slowest = Math.max(this.#slowest, seconds);
  }

  /** The model's answer count so far, to pass to `answersSince`. */
  mark(model: string): number {
    return this.#answers.get(model) ?? 0;
  }

  observe(model: string, reply: Reply): void {
    if (reply.kind === 'completion' || reply.kind === 'rejected') {
      this.#answers.set(model, this.mark(model) + 1);
      this.#trouble = null;
      this.#answeredAt = Date.now();
      this.#foreignReplies = 0;
      this.#rejections = reply.kind === 'rejected' ? this.#rejections + 1 : 0;
      this.#hasWorked ||= reply.kind === 'completion';
    } else if (reply.kind !== 'blocked') {
      const limited = reply.kind === 'busy' && (reply.refusal === 'rate' || reply.refusal === 'ramp');
      this.#trouble = { since: this.#trouble?.since ?? Date.now(), message: reply.message, limited };
      if (reply.kind !== 'busy') this.#foreignReplies += Number(reply.notTheApi === true);
      else if (reply.retryAfter !== null && reply.retryAfter > LONGEST_WAIT) {
        const until = Math.min(Date.now() + 1000 * reply.retryAfter, LATEST_DATE);
        this.#longWait = { askedAt: Date.now(), until, message: reply.message, limited };
      }
    }
  }

  /** Whether any call has been answered since the mark. If none has, one shared ping finds out. */
  async answersSince(model: string, mark: number, ping: Ping): Promise<boolean> {
    if (this.mark(model) === mark) await this.#shared(model, ping);
    return this.mark(model) > mark;
  }

  /** After a run of rejections, whether a request with no record in it is rejected in the same words. */
  async rejectsAll(model: string, ping: Ping, message: string): Promise<boolean> {
    if (this.#rejections < MOST_REJECTIONS[this.#hasWorked ? 'later' : 'atFirst']) return false;
    const reply = await this.#shared(model, ping);
    return reply?.kind === 'rejected' && reply.message === message;
  }

  #shared(model: string, ping: Ping): ReturnType<Ping> {
    const pinging = this.#pings.get(model) ?? ping().finally(() => this.#pings.delete(model));
    this.#pings.set(model, pinging);
    return pinging;
  }

  /** Why the job is not moving; null if it is; undefined before this worker can tell. */
  verdict(): Reason | null | undefined {
    const wait = this.#longWait;
    const isRecent = wait !== null && Date.now() - wait.askedAt < 1000 * LONGEST_WAIT + QUIET_BEFORE_WAITING;
    if (isRecent && Date.now() - this.#answeredAt > QUIET_BEFORE_LONG_WAIT) {
      return {
        code: wait.limited ? 'rate-limited' : 'outage',
        message: `The endpoint asks the job to wait until ${moment(wait.until)} UTC: ${wait.message}`,
        remedy: 'The job tries again every minute meanwhile, and goes on by itself.',
      };
    }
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
