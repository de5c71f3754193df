import { isOutage } from '../../../db/postgres/connection.js';
import { type Amounts, RESOURCES } from '../../../schema/calls/rates.js';
import { type Activity, amounts, type Grant, type Report } from './allowance.js';
import type { Booking, HeaderReading, Refusal } from './learning.js';

const REPORT_EVERY = 500;
/** A grant's spare capacity expires after this long, since other workers may have used it. */
const SPARE_LASTS = 1500;
const RETRY_AFTER = 200;

/** Permission to send one call, with the estimated cost that was booked for it. */
export interface Ticket {
  cost: Amounts;
  booking: Booking;
}

interface Waiter {
  /** A function, since the estimate improves while the call waits. */
  cost(): Amounts;
  stop: AbortSignal;
  wake(ticket: Ticket | null): void;
  fail(error: unknown): void;
}

type Exchange = (report: Omit<Report, 'fixed' | 'sliceMs'>) => Promise<Grant>;

function noActivity(): Activity {
  return { used: amounts(() => 0), accepted: 0, reading: null, refusals: [] };
}

/**
 * One worker's client for a rate limit shared through Postgres. Calls use the last grant's spare capacity without a
 * round trip. When that runs out, they are booked one time slice at a time. No timer runs while the gate is idle.
 */
export class Gate {
  readonly #exchange: Exchange;
  #grant: Grant | null = null;
  #grantedAt = 0;
  #spare: Amounts | null = null;
  #activity = noActivity();
  #hasActivity = false;
  /** Set when there is a refusal or a changed limit, which is reported at once. */
  #urgent = false;
  #waiters: Waiter[] = [];
  /** When the last call that was booked goes, or a hold ends. Nothing more is booked before. */
  #bookedUntil = 0;
  #throttled: { throttle: Grant['throttle']; until: number } = { throttle: null, until: 0 };
  #timer: NodeJS.Timeout | undefined;
  #exchanging = false;

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
  }

  get perMinute(): Partial<Amounts> {
    return this.#grant?.perMinute ?? {};
  }

  /** The limit that has recently delayed calls, if any. */
  get throttle(): Grant['throttle'] {
    return performance.now() < this.#throttled.until ? this.#throttled.throttle : null;
  }

  /** Null if `stop` came first. */
  async pass(cost: () => Amounts, stop: AbortSignal): Promise<Ticket | null> {
    if (stop.aborted) return null;
    const ticket = this.#waiters.length === 0 ? this.#useSpare(cost()) : null;
    if (ticket !== null) return ticket;
    let dismiss = (): void => {};
    return new Promise<Ticket | null>((wake, fail) => {
      dismiss = () => wake(null);
      stop.addEventListener('abort', dismiss);
      this.#waiters.push({ cost, stop, wake, fail });
      this.#schedule();
    }).finally(() => stop.removeEventListener('abort', dismiss));
  }

  /** Puts what a call really took in place of its estimate. */
  settle({ cost }: Ticket, actual: Amounts, accepted: boolean): void {
    for (const resource of RESOURCES) this.#activity.used[resource] += actual[resource] - cost[resource];
    if (accepted) this.#activity.accepted++;
    this.#noteActivity(false);
  }

  readHeaders(reading: HeaderReading): void {
    this.#activity.reading = reading;
    this.#noteActivity(RESOURCES.some((name) => reading.buckets[name]?.perMinute !== this.perMinute[name]));
  }

  refused(refusal: Refusal): void {
    this.#activity.refusals.push(refusal);
    this.#noteActivity(true);
  }

  #noteActivity(urgent: boolean): void {
    const known = this.#hasActivity && !urgent;
    this.#hasActivity = true;
    if (urgent) {
      this.#urgent = true;
      this.#spare = null;
    }
    if (!known) this.#schedule();
  }

  #useSpare(cost: Amounts): Ticket | null {
    const spare = this.#spare;
    if (spare === null || this.#grant === null || performance.now() - this.#grantedAt > SPARE_LASTS)
      return null;
    if (RESOURCES.some((resource) => cost[resource] > spare[resource])) return null;
    for (const resource of RESOURCES) {
      spare[resource] -= cost[resource];
      this.#activity.used[resource] += cost[resource];
    }
    this.#noteActivity(false);
    return { cost, booking: this.#grant.booking };
  }

  #schedule(): void {
    if (this.#exchanging) return;
    clearTimeout(this.#timer);
    const waiting = this.#waiters.length > 0;
    if (!waiting && !this.#hasActivity) return;
    const routine = this.#grantedAt + REPORT_EVERY;
    const due = this.#urgent ? 0 : waiting ? Math.min(routine, this.#bookedUntil) : routine;
    this.#timer = setTimeout(() => void this.#report(), Math.max(0, Math.ceil(due - performance.now())));
  }

  async #report(): Promise<void> {
    this.#exchanging = true;
    this.#waiters = this.#waiters.filter((waiter) => !waiter.stop.aborted);
    // Timers can fire a little early.
    const booking = performance.now() + 2 >= this.#bookedUntil;
    const wants = booking ? this.#waiters.map((waiter) => waiter.cost()) : [];
    const activity = this.#activity;
    this.#activity = noActivity();
    this.#hasActivity = false;
    this.#urgent = false;
    try {
      this.#accept(await this.#exchange({ ...activity, wants }), wants);
    } catch (error) {
      // While Postgres is unreachable, calls wait. The unsent report is dropped, since the next reply has fresh
      // headers.
      if (!isOutage(error)) for (const waiter of this.#waiters.splice(0)) waiter.fail(error);
      this.#spare = null;
      this.#grantedAt = performance.now();
      this.#bookedUntil = Math.max(this.#bookedUntil, this.#grantedAt + RETRY_AFTER);
    }
    this.#exchanging = false;
    this.#schedule();
  }

  #accept(grant: Grant, wants: Amounts[]): void {
    const now = performance.now();
    this.#grant = grant;
    this.#grantedAt = now;
    // A refusal or changed limit that arrived during the request is not reflected in this grant.
    this.#spare = this.#urgent ? null : grant.spare;
    if (wants.length > 0) {
      this.#bookedUntil = now + (grant.delays.at(-1) ?? grant.heldMs);
      const until = this.#bookedUntil + 2 * REPORT_EVERY;
      if (grant.throttle !== null) this.#throttled = { throttle: grant.throttle, until };
    }
    for (const [at, waiter] of this.#waiters.splice(0, grant.delays.length).entries()) {
      const ticket = { cost: wants[at] ?? waiter.cost(), booking: grant.booking };
      const delay = grant.delays[at] ?? 0;
      if (delay < 1) waiter.wake(ticket);
      else setTimeout(() => this.#release(waiter, ticket), delay);
    }
    for (let [next] = this.#waiters; next !== undefined; [next] = this.#waiters) {
      const ticket = this.#useSpare(next.cost());
      if (ticket === null) return;
      this.#waiters.shift()?.wake(ticket);
    }
  }

  #release(waiter: Waiter, ticket: Ticket): void {
    if (waiter.stop.aborted)
      this.settle(
        ticket,
        amounts(() => 0),
        false,
      );
    else waiter.wake(ticket);
  }
}
