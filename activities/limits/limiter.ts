import { changeAllowance } from '../../db/allowances.js';
import type { Ledger } from '../../db/connection.js';
import { exchange, newAllowance } from './allowance.js';
import { Flow } from './flow.js';
import { Scout } from './scout.js';

const MOST_FLOWS = 500;

/** A worker's rate limiter. Flows outlive stints, so that what one call teaches serves the job's next. */
export class Limiter {
  readonly #ledger: Ledger;
  /** Least recently used first. */
  readonly #flows = new Map<string, Flow>();
  readonly #scouts = new Map<string, Scout>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  flow(jobId: string, endpoint: string, model: string): Flow {
    // A dated id draws on the same limits as its model.
    const target = JSON.stringify([endpoint, model.replace(/-\d{8}$/, '')]);
    const key = `${jobId} ${target}`;
    const flow = this.#flows.get(key) ?? this.#open(jobId, target);
    this.#flows.delete(key);
    this.#flows.set(key, flow);
    const [oldest] = this.#flows.keys();
    if (this.#flows.size > MOST_FLOWS && oldest !== undefined) this.#flows.delete(oldest);
    return flow;
  }

  #open(jobId: string, target: string): Flow {
    const scout = this.#scouts.get(target) ?? new Scout();
    this.#scouts.set(target, scout);
    return new Flow({
      scout,
      exchange: (owner, report) => {
        const name =
          owner === 'job'
            ? { name: `job ${jobId}`, jobId }
            : { name: `account ${target} ${scout.organisation ?? ''}`, jobId: null };
        return changeAllowance(this.#ledger, name, (stored, now) => {
          const allowance = stored ?? newAllowance(now);
          return [allowance, exchange(allowance, report, now)];
        });
      },
    });
  }
}
