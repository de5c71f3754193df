import { bytesOf, mostInputTokens } from '../../../core/windows/size.js';
import {
  type Amounts,
  type RateHeaders,
  RESOURCES,
  type Resource,
  type Throttle,
} from '../../../schema/calls/rates.js';
import type { Reply } from '../../../schema/calls/reply.js';
import type { Window } from '../../../schema/calls/window.js';
import type { Limits } from '../../../schema/jobs/options.js';
import { amounts, type Grant, oneCall, type Report } from './allowance.js';
import { Forecast } from './forecast.js';
import { Gate, type Ticket } from './gate.js';
import { ROUNDING } from './learning.js';
import type { SlowStart } from './slow-start.js';

/** How far ahead a job may book calls at a time, divided among its workers. */
const SLICE_MS = 200;
/** Concurrency is this multiple of what the rate limits need, since work is spread unevenly over workers. */
const SLOT_MARGIN = 2;

interface PacerParts {
  slowStart: SlowStart;
  exchange(owner: Throttle['owner'], report: Report): Promise<Grant>;
}

/** The job's current limits. They are read again while calls wait, so a change takes effect at once. */
interface Terms {
  limits: Limits;
  workers: number;
}

/** Permission to make one call. Call `settle` once: with the reply, or with null if the call was not made. */
export interface Permit {
  /** Returns the reply, turned into a rejection if it shows that the request can never fit. */
  settle(reply: Reply | null, seconds: number): Reply | null;
}

type Rejection = Extract<Reply, { kind: 'rejected' }>;

/** One job's calls to one model on one worker. They pass the job's own ceilings, then the account's limits. */
export class Pacer {
  readonly #slowStart: SlowStart;
  readonly #forecast = new Forecast();
  readonly #job: Gate;
  readonly #account: Gate;
  readonly #refusals = new WeakMap<Window, number>();
  #terms: Terms | null = null;

  constructor({ slowStart, exchange }: PacerParts) {
    this.#slowStart = slowStart;
    const sliceMs = (): number => SLICE_MS / Math.max(1, this.#terms?.workers ?? 1);
    this.#job = new Gate((activity) =>
      exchange('job', { ...activity, fixed: this.#ceilings, sliceMs: sliceMs() }),
    );
    this.#account = new Gate((activity) =>
      exchange('account', { ...activity, fixed: null, sliceMs: sliceMs() }),
    );
  }

  get #ceilings(): Partial<Amounts> {
    const limits = this.#terms?.limits;
    return {
      requests: limits?.requestsPerMinute,
      inputTokens: limits?.inputTokensPerMinute,
      outputTokens: limits?.outputTokensPerMinute,
    };
  }

  get throttle(): Throttle | null {
    const [account, job] = [this.#account.throttle, this.#job.throttle];
    if (job !== null) return { ...job, owner: 'job' };
    return account && { ...account, owner: 'account' };
  }

  /** The concurrency needed to reach the account's rate limits. Null until the limits and a typical call are known. */
  get concurrency(): number | null {
    const { typical, seconds } = this.#forecast;
    const limits = this.#account.perMinute;
    if (typical === null || Object.keys(limits).length === 0) return null;
    const callsPerMinute = [limits, this.#ceilings].flatMap((rates) =>
      RESOURCES.map((name) => (rates[name] ?? Number.POSITIVE_INFINITY) / Math.max(1, typical[name])),
    );
    return Math.ceil((SLOT_MARGIN * Math.min(...callsPerMinute) * seconds) / 60);
  }

  /** Waits for the call's turn. Null if `stop` came first. */
  async admit(window: Window, terms: Terms, stop: AbortSignal): Promise<Permit | Rejection | null> {
    this.#terms = terms;
    const bytes = bytesOf(window);
    const cost = (): Amounts => this.#forecast.of(bytes, window.maxTokens);
    const { inputTokens: ceiling = Number.POSITIVE_INFINITY } = this.#ceilings;
    if (cost().inputTokens > ceiling) return tooLarge(`the job's own limit of ${ceiling}`);

    await this.#slowStart.turn();
    const capped = RESOURCES.some((name) => this.#ceilings[name] !== undefined);
    const own = capped ? await this.#job.pass(cost, stop) : null;
    const shared = await this.#account.pass(() => this.#bookable(cost()), stop);
    const settle = (reply: Reply | null, seconds: number): Reply | null => {
      this.#forecast.countsRequestedTokens ||= reply?.rates?.countsRequestedTokens === true;
      const estimate = cost();
      const actual = this.#usedBy(reply, window, estimate);
      const accepted = reply?.kind === 'completion';
      if (own !== null) this.#job.settle(own, actual, accepted);
      if (shared !== null) this.#account.settle(shared, actual, accepted);
      if (reply === null || shared === null) return reply;
      // Pings, which ask for one token, would skew the forecast.
      if (accepted && window.maxTokens > 1)
        this.#forecast.learn(bytes, window.maxTokens, reply.usage, seconds);
      return this.#learn(reply, shared, window, estimate);
    };
    if (shared !== null) return { settle };
    settle(null, 0);
    return null;
  }

  /**
   * A request that seems larger than the limit is booked without its input tokens, since waiting for that much capacity
   * would stall other calls. The endpoint decides whether it fits.
   */
  #bookable(cost: Amounts): Amounts {
    const { inputTokens = Number.POSITIVE_INFINITY, tokens = inputTokens } = this.#account.perMinute;
    if (this.#forecast.countsRequestedTokens && cost.tokens > tokens) return oneCall(0, 0);
    return cost.inputTokens > Math.min(inputTokens, tokens) ? oneCall(0, cost.outputTokens) : cost;
  }

  #learn(reply: Reply, { booking }: Ticket, window: Window, estimate: Amounts): Reply {
    const buckets = reply.rates?.buckets ?? {};
    // An error without headers may come from a proxy; only an answer shows that the limits have gone.
    if (reply.kind === 'completion' || Object.keys(buckets).length > 0)
      this.#account.readHeaders({ buckets, booking, seconds: this.#forecast.seconds });
    this.#slowStart.heard(reply.rates?.organisation ?? null);
    if (reply.kind !== 'busy' || reply.refusal === undefined) return reply;

    const { refusal, retryAfter } = reply;
    const [input] = [buckets.inputTokens, buckets.tokens]
      .filter((each) => each !== undefined)
      .sort((a, b) => a.perMinute - b.perMinute);
    const empty =
      refusal === 'rate'
        ? emptyOf(buckets, this.#forecast.charged(1.5 * estimate.inputTokens, 1, 1.5 * estimate.tokens))
        : [];
    if (refusal === 'rate' && input !== undefined && mostInputTokens(window) > input.perMinute) {
      const refusals = (this.#refusals.get(window) ?? 0) + 1;
      this.#refusals.set(window, refusals);
      const size = estimate.inputTokens / input.perMinute;
      // A request that is refused by a full bucket, or told to wait a whole minute, will never fit.
      const full =
        input.remaining >= input.perMinute &&
        empty.every((name) => name === 'inputTokens' || name === 'tokens');
      const hopeless = size > 0.5 && (full || (retryAfter ?? 0) >= 60);
      if (hopeless || size > 1.5 || (size > 1 && refusals >= 3))
        return tooLarge(`the account's limit of ${input.perMinute}`);
      // The request's size explains the refusal, so other calls need not slow down.
      if (size > 1) return reply;
    }
    this.#account.refused({ empty, ramp: refusal === 'ramp', retryAfter, bookedAt: booking.at });
    return reply;
  }

  #usedBy(reply: Reply | null, { maxTokens }: Window, estimate: Amounts): Amounts {
    if (reply?.kind === 'completion') {
      const { input, cacheWrite, cacheRead, output } = reply.usage;
      return this.#forecast.charged(input + cacheWrite, output, input + cacheWrite + cacheRead + maxTokens);
    }
    if (reply?.maybeBilled) return estimate;
    const turnedAway = reply === null || (reply.kind === 'busy' && reply.refusal !== 'overload');
    return turnedAway ? amounts(() => 0) : oneCall(estimate.inputTokens, 0);
  }
}

function emptyOf(buckets: RateHeaders['buckets'], needed: Amounts): Resource[] {
  return RESOURCES.filter(
    (name) => (buckets[name]?.remaining ?? Number.POSITIVE_INFINITY) < needed[name] + ROUNDING[name],
  );
}

function tooLarge(limit: string): Rejection {
  return {
    kind: 'rejected',
    message: `the request is larger than ${limit} input tokens a minute, so it can never be sent; lower --window-tokens to split the record`,
  };
}
