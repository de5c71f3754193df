import { createContext, Script } from 'node:vm';

export const TOO_SLOW = Symbol('too slow');

const RUN = new Script('work()');
let context: { work?: unknown } | undefined;

/**
 * Runs regular expressions that could backtrack for ever, and so freeze a worker on the same text after every restart.
 * The limit is wall-clock time, so `work` is run again if the process was starved or stopped for most of it.
 */
export function withTimeLimit<T>(milliseconds: number, work: () => T): T | typeof TOO_SLOW {
  const before = process.cpuUsage();
  for (;;) {
    const result = runOnce(milliseconds, work);
    if (result !== TOO_SLOW) return result;
    if (process.cpuUsage(before).user / 1000 >= milliseconds / 2) return TOO_SLOW;
  }
}

function runOnce<T>(milliseconds: number, work: () => T): T | typeof TOO_SLOW {
  context ??= createContext();
  context.work = work;
  try {
    return RUN.runInContext(context, { timeout: milliseconds }) as T;
  } catch (error) {
    // The timeout's error belongs to the other context, so it is not an instance of our Error.
    if (Reflect.get(Object(error), 'code') === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return TOO_SLOW;
    throw error;
  } finally {
    context.work = null;
  }
}
