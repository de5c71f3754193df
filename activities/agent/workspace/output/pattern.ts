import { messageOf } from '../../../../core/errors.js';
import { TOO_SLOW, withTimeLimit } from '../../../../core/time-limit.js';
import { Refusal } from './outcome.js';

const LIMIT_MS = 1000;

/** Ignores case unless the pattern has a capital letter. */
export function patternOf(source: string): RegExp {
  try {
    return new RegExp(source, /\p{Lu}/u.test(source.replace(/\\./g, '')) ? '' : 'i');
  } catch (error) {
    throw new Refusal('bad-input', `${messageOf(error)}. Put \\ before a character that is meant literally.`);
  }
}

/** Refuses matching that backtracks for too long. */
export function matchWithTimeLimit<T>(
  work: () => T,
  refusal = 'The pattern takes too long to match. Simplify it.',
): T {
  const result = withTimeLimit(LIMIT_MS, work);
  if (result === TOO_SLOW) throw new Refusal('timeout', refusal);
  return result;
}
