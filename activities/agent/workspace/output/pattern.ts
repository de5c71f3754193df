import { createContext, Script } from 'node:vm';
import { codeOf, messageOf } from '../../../../schema/errors.js';
import { Refusal } from './outcome.js';

const LIMIT_MS = 1000;
const context = createContext({});
const script = new Script('work()');

/** Ignores case unless the pattern has a capital letter. */
export function patternOf(source: string): RegExp {
  try {
    return new RegExp(source, /\p{Lu}/u.test(source.replace(/\\./g, '')) ? '' : 'i');
  } catch (error) {
    throw new Refusal('bad-input', `${messageOf(error)}. Put \\ before a character that is meant literally.`);
  }
}

/** Runs matching that could backtrack for ever, which would stop the whole worker. */
export function promptly<T>(work: () => T): T {
  context.work = work;
  try {
    return script.runInContext(context, { timeout: LIMIT_MS }) as T;
  } catch (error) {
    // The timeout's error belongs to the other context, so it is not an instance of our Error.
    if ((codeOf(error) ?? Reflect.get(Object(error), 'code')) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Refusal('timeout', 'The pattern takes too long to match. Simplify it.');
  } finally {
    context.work = null;
  }
}
