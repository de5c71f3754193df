import type { Check } from '../../../../schema/agent/checks.js';
import { outcomeOf } from '../output/outcome.js';
import type { Outcome, Policy, Workspace } from '../types.js';

/** A check's kind is the key that only it has, such as `run` or `exists`. */
export type CheckOf<Kind extends string> = Extract<Check, Record<Kind, unknown>>;

export interface CheckContext {
  workspace: Workspace;
  policy: Policy;
  signal: AbortSignal | undefined;
}

/** Passes if there are no problems. */
export function outcomeOfProblems(problems: string[]): Outcome {
  const output = problems.map((problem) => `Error: ${problem}`).join('\n');
  return outcomeOf('', output, problems.length === 0 ? null : { class: 'unmet', retry: 'no' });
}
