import { setTimeout } from 'node:timers/promises';
import { costOf, REGIONAL_SURCHARGE } from '../../core/prices.js';
import { sum } from '../../core/text/counts.js';
import { budgetReached, unknownPrice } from '../../core/text/money.js';
import { mostInputTokens } from '../../core/windows/size.js';
import type { Charge } from '../../db/calls/commit.js';
import { reserve } from '../../db/calls/spending.js';
import type { Ledger } from '../../db/postgres/query.js';
import { priceOf } from '../../providers/index.js';
import type { Target } from '../../schema/calls/endpoint.js';
import type { Price } from '../../schema/calls/prices.js';
import { NO_USAGE, type Reply } from '../../schema/calls/reply.js';
import type { Window } from '../../schema/calls/window.js';
import type { Limits } from '../../schema/jobs/options.js';
import type { Reason } from '../../schema/jobs/status.js';

/** Extra to reserve, as a share of the calls in flight. More saves round trips, but a takeover counts it as spent. */
const SLACK = 0.25;
const ASK_AGAIN_AFTER = 100;
/** Dollars that are only the error of adding and subtracting. */
const ROUNDING = 1e-10;

interface BudgetParts {
  ledger: Ledger;
  lease: { id: number; jobId: string };
  target: Target;
  limits(): Limits;
  /** Aborting it ends every wait. `LeaseBudget` aborts it when the lease is lost. */
  stopper: AbortController;
  pause(reason: Reason, isOwnCap?: boolean): Promise<void>;
  /** The job also spends from its fleet's budget, so it reserves even if it has none of its own. */
  isInFleet?: boolean;
  /** Called while calls wait for other reservations to settle. */
  onWait?(): void;
}

/** Replaces a call's reserved cost with its actual cost. Call it exactly once, with the reply. */
type Settle = (reply: Reply) => Charge;

interface Waiter {
  dollars: number;
  wake(funded: boolean): void;
  fail(error: unknown): void;
}

/** The most that a call can cost. */
export function worstCase(price: Price, window: Window): number {
  const tokens = mostInputTokens(window);
  const kinds = ['input', 'cacheWrite', 'cacheRead'];
  return Math.max(
    ...kinds.map((kind) =>
      costOf(price, { ...NO_USAGE, [kind]: tokens, output: window.maxTokens }, REGIONAL_SURCHARGE),
    ),
  );
}

/**
 * Tracks one lease's share of the budget. Its reservation in the ledger always equals free + in flight + unsaved, so
 * what one call does not use funds the next without a round trip. With no budget nothing waits: `free` goes negative
 * and the next commit records the difference, so that a takeover still counts the calls in flight.
 */
export class LeaseBudget {
  readonly #parts: BudgetParts;
  #free = 0;
  #inFlight = 0;
  #unsaved = 0;
  /** The budget in force at the last reservation. If it has changed since, `#free` must be reserved again. */
  #grantedUnder: number | undefined;
  readonly #waiters: Waiter[] = [];
  #reserving: Promise<void> | null = null;

  constructor(parts: BudgetParts) {
    this.#parts = parts;
  }

  /** Waits until the call's worst case is reserved. Null if the work has stopped, or the job has paused. */
  async take(window: Window): Promise<Settle | null> {
    const { chosenBudget, prices } = this.#parts.limits();
    const price = priceOf({ ...this.#parts.target, prices }, window.model);
    if (price === null && chosenBudget) await this.#parts.pause(unknownPrice(window.model));
    if (this.#parts.stopper.signal.aborted) return null;
    const worst = price === null ? 0 : worstCase(price, window);
    if (!(await this.#fund(worst))) return null;

    return (reply) => {
      const charge = chargeFor(reply, price, worst);
      this.#inFlight -= worst;
      this.#unsaved += charge.dollars ?? 0;
      this.#free += worst - (charge.dollars ?? 0);
      this.#admit();
      return charge;
    };
  }

  /** Gives up the free money that is not needed. The next commit must take it off the reservation. */
  surplus(): number {
    const surplus = this.#free - Math.max(0, Math.min(this.#free, SLACK * this.#inFlight));
    this.#free -= surplus;
    return surplus;
  }

  saved(dollars: number): void {
    this.#unsaved -= dollars;
  }

  /** What may have been spent and has not been committed. Nothing, unless a fault cut the work short. */
  async close(): Promise<number> {
    await this.#reserving;
    const dollars = this.#inFlight + this.#unsaved;
    return dollars > ROUNDING ? dollars : 0;
  }

  #fund(dollars: number): Promise<boolean> {
    return new Promise((wake, fail) => {
      this.#waiters.push({ dollars, wake, fail });
      this.#admit();
      if (this.#waiters.length > 0) this.#reserving ??= this.#reserveForWaiters();
    });
  }

  #admit(budget = this.#parts.limits().budget): void {
    if (this.#parts.stopper.signal.aborted) return;
    for (let [next] = this.#waiters; next !== undefined; [next] = this.#waiters) {
      const covered = budget === this.#grantedUnder && next.dollars <= this.#free;
      if ((budget !== undefined || this.#parts.isInFleet) && next.dollars > 0 && !covered) return;
      this.#free -= next.dollars;
      this.#inFlight += next.dollars;
      this.#waiters.shift()?.wake(true);
    }
  }

  async #reserveForWaiters(): Promise<void> {
    try {
      // Yield first, so that calls which start in the same tick share one reservation request.
      await setTimeout(0);
      // A grant can come after the calls that asked for it have ended. No commit would then give it back, and another
      // lease's calls could wait for it for ever, in the slots that this lease needs in order to spend it.
      const isIdle = (): boolean => this.#inFlight < ROUNDING && this.#free > ROUNDING;
      while ((this.#waiters.length > 0 || isIdle()) && !this.#parts.stopper.signal.aborted)
        await this.#reserveMore();
      for (const waiter of this.#waiters.splice(0)) waiter.wake(false);
    } catch (error) {
      for (const waiter of this.#waiters.splice(0)) waiter.fail(error);
    }
    this.#reserving = null;
  }

  async #reserveMore(): Promise<void> {
    const { ledger, lease, stopper, pause } = this.#parts;
    const least = this.#waiters[0]?.dollars ?? 0;
    const wanted = sum(this.#waiters, (waiter) => waiter.dollars);
    const returning = this.#free;
    this.#free = 0;
    const most = wanted + SLACK * (wanted + this.#inFlight);
    const answer = await reserve(ledger, lease, { returning, least, most });
    this.#grantedUnder = answer.kind === 'granted' ? answer.budget : undefined;
    switch (answer.kind) {
      case 'granted':
        this.#free += answer.dollars;
        return this.#admit(answer.budget);
      case 'wait':
        this.#parts.onWait?.();
        return setTimeout(ASK_AGAIN_AFTER);
      case 'exhausted':
        return least > 0
          ? pause(budgetReached(answer.budget, answer.spent, least), !answer.isFleets)
          : undefined;
      case 'lease-lost':
        return stopper.abort();
    }
  }
}

/** A call that may have been billed, for an amount that nobody reported or that cannot be true, costs its worst case. */
export function chargeFor(reply: Reply, price: Price | null, worst: number): Charge {
  if (reply.kind !== 'completion' && !reply.maybeBilled) return { dollars: 0, assumed: false };
  if (reply.kind === 'completion' && reply.dollars !== undefined)
    return { dollars: reply.dollars, assumed: false };
  if (price === null) return { dollars: null, assumed: false };
  const reported = reply.kind === 'completion' && Object.values(reply.usage).some((tokens) => tokens > 0);
  const dollars = reported ? costOf(price, reply.usage, reply.surcharge) : Number.POSITIVE_INFINITY;
  return dollars <= worst ? { dollars, assumed: false } : { dollars: worst, assumed: true };
}
