import { withoutDate } from '../../../core/prices.js';
import { changeAllowance } from '../../../db/calls/allowances.js';
import type { Ledger } from '../../../db/postgres/query.js';
import { exchange, newAllowance } from './allowance.js';
import { Pacer } from './pacer.js';
import { SlowStart } from './slow-start.js';

const MOST_PACERS = 500;

/** A worker's rate limiter. Pacers are kept between stints, so that their estimates carry over. */
export class Limiter {
  readonly #ledger: Ledger;
  /** Least recently used first. */
  readonly #pacers = new Map<string, Pacer>();
  readonly #slowStarts = new Map<string, SlowStart>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  pacer(jobId: string, endpoint: string, model: string): Pacer {
    const target = JSON.stringify([endpoint, withoutDate(model)]);
    const key = `${jobId} ${target}`;
    const pacer = this.#pacers.get(key) ?? this.#open(jobId, target);
    this.#pacers.delete(key);
    this.#pacers.set(key, pacer);
    const [oldest] = this.#pacers.keys();
    if (this.#pacers.size > MOST_PACERS && oldest !== undefined) this.#pacers.delete(oldest);
    return pacer;
  }

  #open(jobId: string, target: string): Pacer {
    const slowStart = this.#slowStarts.get(target) ?? new SlowStart();
    this.#slowStarts.set(target, slowStart);
    return new Pacer({
      slowStart,
      exchange: (owner, report) => {
        const name =
          owner === 'job'
            ? { name: `job ${jobId}`, jobId }
            : { name: `account ${target} ${slowStart.organisation ?? ''}`, jobId: null };
        return changeAllowance(this.#ledger, name, (stored, now) => {
          const allowance = stored ?? newAllowance(now);
          return [allowance, exchange(allowance, report, now)];
        });
      },
    });
  }
}
