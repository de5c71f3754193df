import { createContext, Script } from 'node:vm';

export const TOO_SLOW = Symbol('too slow');

const RUN = new Script('work()');
let context: { work?: unknown } | undefined;

/** Runs matching that could backtrack for ever, and so freeze a worker on the same text after every restart. */
export function withTimeLimit<T>(milliseconds: number, work: () => T): T | typeof TOO_SLOW {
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
