import type { Graded, Place, Trial } from './plan.js';

export interface Score {
  /** Those that were answered and graded. */
  trials: number;
  correct: number;
  /** Wilson's 95% interval for the share correct. */
  interval: [low: number, high: number];
}

export interface Cell extends Place, Score {
  /** The wrong replies that had reached the output limit. */
  cutOff: number;
  /** Trials that the model's context window could not hold. */
  tooLong: number;
  /** Calls that brought no answer to grade. */
  failed: number;
  pending: number;
  /** The mean, as the endpoint counted it. */
  inputTokens: number | null;
}

/** Why the safe length is no longer: what was found at the next length. */
export type Ceiling =
  | { cause: 'score'; length: number; depth: number | null; score: Score }
  | { cause: 'context-window' | 'unmeasured'; length: number }
  | { cause: 'longest' | 'no-reading-task' };

export interface ProbeResult {
  cells: Cell[];
  /** Null if not even the shortest length is safe, or nothing says. */
  safeLength: number | null;
  ceiling: Ceiling;
  /** The reading tasks at the shortest length, over all depths. */
  baseline: Score;
  /** Whether the intervals bear the safe length out, or more trials could well move it. */
  conclusive: boolean;
  seed: number;
}

export type Tried = Trial & { outcome: Graded | 'failed' | 'pending' };
