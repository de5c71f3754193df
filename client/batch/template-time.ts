import { usageError } from '../../core/errors.js';
import type { StepRow } from '../../schema/batch/record.js';

/** Milliseconds. An ordinary template takes a hundredth of what a record adds. */
const ALLOWANCE = { first: 10_000, record: 10, character: 0.001 };

/**
 * Limits a template's time over a whole input. One that stays just within its limit for each record would
 * otherwise hold a server's thread for hours, and then the workers that every job shares.
 */
export function withinTemplateTime<Rest extends unknown[], Result>(
  render: (record: StepRow, ...rest: Rest) => Result,
): (record: StepRow, ...rest: Rest) => Result {
  let left = ALLOWANCE.first;
  return (record, ...rest) => {
    if (left < 0) {
      throw usageError(
        'bad-prompt',
        `The prompt is too slow: by record ${record.index} of ${record.source} it has used up its time.`,
        `Simplify its loops. It may take ${ALLOWANCE.record} ms a record, on average.`,
      );
    }
    const started = performance.now();
    const result = render(record, ...rest);
    // Capped, so that a machine that sleeps in the middle of one record does not use the allowance up.
    const taken = Math.min(performance.now() - started, ALLOWANCE.first / 2);
    left += ALLOWANCE.record + ALLOWANCE.character * record.text.length - taken;
    return result;
  };
}
