import { messageOf, StintError, serviceError } from '../../core/errors.js';
import type { Context } from './children.js';
import { type LogName, log, logOf } from './logs.js';
import { until } from './processes.js';

/**
 * Runs a program once: starts it, calls `up` when it is ready, and throws when it has ended.
 * A StintError means that starting it again is unlikely to help.
 */
export type RunOnce = (up: (pid: number) => void) => Promise<never>;

const TRIES = 3;
const HEALTHY_MS = 10_000;
const LONGEST_PAUSE_MS = 10_000;

/** Restarts one program, with backoff, until the context is aborted. */
export class Restarter {
  /** Set while the program is ready. */
  pid: number | null = null;
  /** Why it does not start. A new object for each failed try. */
  fault: StintError | null = null;
  readonly name: LogName;
  #retryNow = false;

  constructor(context: Context, name: LogName, runOnce: RunOnce, onRestart?: () => void) {
    this.name = name;
    void this.#loop(context, runOnce, onRestart);
  }

  /** Skips the current backoff, so that a person who has removed the cause need not wait. */
  retryNow(): void {
    this.#retryNow = true;
  }

  async #loop({ home, signal }: Context, runOnce: RunOnce, onRestart?: () => void): Promise<void> {
    let exits = 0;
    let failedStarts = 0;
    let readyAt: number | null = null;
    while (!signal.aborted) {
      const error: unknown = await runOnce((pid) => {
        log(`${this.name} is ready, pid ${pid}`);
        this.pid = pid;
        this.fault = null;
        if (readyAt !== null) onRestart?.();
        readyAt = performance.now();
      }).catch((thrown: unknown) => thrown);
      const wasReady = this.pid !== null;
      this.pid = null;
      if (signal.aborted) return;
      log(messageOf(error));
      failedStarts = wasReady ? 0 : failedStarts + 1;
      if (error instanceof StintError || failedStarts >= TRIES) this.fault = faultOf(error, home, this.name);
      if (wasReady && performance.now() - (readyAt ?? 0) > HEALTHY_MS) exits = 0;
      const pause = exits === 0 ? 0 : Math.min(100 * 2 ** exits, LONGEST_PAUSE_MS);
      exits++;
      this.#retryNow = false;
      await until(() => this.#retryNow || signal.aborted, pause);
    }
  }
}

/** Turns any error into one with a remedy and the path of the log. */
export function faultOf(error: unknown, home: string, name: LogName): StintError {
  const logHint = `The log is ${logOf(home, name)}.`;
  return error instanceof StintError
    ? new StintError(error.kind, error.code, error.message, `${error.remedy} ${logHint}`)
    : serviceError(
        `${name}-failed`,
        messageOf(error),
        `Run \`stint doctor\` to see what is missing. ${logHint}`,
      );
}
