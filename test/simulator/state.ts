import { PromptCache } from './cache.js';
import { RateLimiter } from './limits.js';
import { CallLog } from './log.js';
import { Files } from './openai/files.js';
import type { SimulatorOptions } from './options.js';
import { Tokens } from './tokens.js';

/** What the routes of one simulator share. */
export class State {
  readonly options: SimulatorOptions;
  readonly log = new CallLog(() => this.now());
  readonly limiter = new RateLimiter();
  readonly cache = new PromptCache();
  readonly files = new Files(() => this.now());
  readonly tokens = new Tokens();
  /** Exceptions from the test's own hooks, kept so that a failed assertion in one is not lost. */
  readonly exceptions: unknown[] = [];
  clockOffset = 0;
  readonly #timers = new Set<NodeJS.Timeout>();

  constructor(options: SimulatorOptions) {
    this.options = { ...options };
  }

  /** Epoch milliseconds, fractional and monotonic. */
  now(): number {
    return performance.timeOrigin + performance.now() + this.clockOffset;
  }

  /** Never resolves if the simulator closes first. */
  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        this.#timers.delete(timer);
        resolve();
      }, ms).unref();
      this.#timers.add(timer);
    });
  }

  reset(): void {
    this.log.clear();
    this.limiter.clear();
    this.cache.clear();
  }

  clearTimers(): void {
    for (const timer of this.#timers) clearTimeout(timer);
    this.#timers.clear();
  }
}
