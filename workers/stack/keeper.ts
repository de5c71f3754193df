import { messageOf, StintError, serviceError } from '../../core/errors.js';
import type { Context } from './children.js';
import { type LogName, logOf, note } from './logs.js';
import { until } from './processes.js';

/**
 * One life of a program: starts it, calls `up` once it is ready, and throws when it is over.
 * A StintError is a fault that trying again is not expected to cure.
 */
export type Life = (up: (pid: number) => void) => Promise<never>;

const TRIES = 3;
const HEALTHY_MS = 10_000;
const LONGEST_PAUSE_MS = 10_000;

/** Keeps one program running until the context is aborted. */
export class Keeper {
  /** Set while the program is ready. */
  pid: number | null = null;
  /** Why it does not start. A new object for each failed try. */
  fault: StintError | null = null;
  readonly name: LogName;
  #hurried = false;

  constructor(context: Context, name: LogName, life: Life, onRestart?: () => void) {
    this.name = name;
    void this.#keep(context, life, onRestart);
  }

  /** Cuts a pause short, so that a person who has removed the cause need not wait. */
  hurry(): void {
    this.#hurried = true;
  }

  async #keep({ home, signal }: Context, life: Life, onRestart?: () => void): Promise<void> {
    let deaths = 0;
    let failedStarts = 0;
    let readyAt: number | null = null;
    while (!signal.aborted) {
      const error: unknown = await life((pid) => {
        note(`${this.name} is ready, pid ${pid}`);
        this.pid = pid;
        this.fault = null;
        if (readyAt !== null) onRestart?.();
        readyAt = performance.now();
      }).catch((thrown: unknown) => thrown);
      const wasReady = this.pid !== null;
      this.pid = null;
      if (signal.aborted) return;
      note(messageOf(error));
      failedStarts = wasReady ? 0 : failedStarts + 1;
      if (error instanceof StintError || failedStarts >= TRIES) this.fault = faultOf(error, home, this.name);
      if (wasReady && performance.now() - (readyAt ?? 0) > HEALTHY_MS) deaths = 0;
      const pause = deaths === 0 ? 0 : Math.min(100 * 2 ** deaths, LONGEST_PAUSE_MS);
      deaths++;
      this.#hurried = false;
      await until(() => this.#hurried || signal.aborted, pause);
    }
  }
}

/** Any error as one that a person can act on, with the log that says more. */
export function faultOf(error: unknown, home: string, name: LogName): StintError {
  const log = `The log is ${logOf(home, name)}.`;
  return error instanceof StintError
    ? new StintError(error.kind, error.code, error.message, `${error.remedy} ${log}`)
    : serviceError(`${name}-failed`, messageOf(error), `Run \`stint doctor\` to see what is missing. ${log}`);
}
