/** One trial: its window, a pure function of the plan and the gauge, and what its reply comes to. */
import type { Brief } from '../../schema/brief.js';
import type { Graded, Trial } from '../../schema/probe/plan.js';
import { withoutThinking } from '../../schema/reply.js';
import type { Window } from '../../schema/window.js';
import type { Outcome } from '../batch/caller.js';
import { finishedText, isTooLong } from '../batch/judge.js';
import { bytesOf } from '../limits/size.js';
import { trialWindow } from '../window/trial.js';
import { type Filler, take } from './filler.js';
import { type Gauge, inputTokensOf } from './gauge.js';
import { Random } from './random.js';
import { PUZZLES, type Puzzle } from './tasks.js';

/** Just under, since a round length is often where a context window ends or a higher price begins. */
const AIM = 0.98;
const MOST_REDRAWS = 50;

export interface Rig {
  brief: Brief;
  seed: number;
  filler: Filler;
  gauge: Gauge;
  maxTokens: number;
}

export function setTrial(rig: Rig, trial: Trial): { puzzle: Puzzle; window: Window } {
  const { brief, seed, filler, gauge, maxTokens } = rig;
  const { task, length, depth, number } = trial;
  const bytes = (AIM * length - gauge.fixedTokens) * gauge.bytesPerToken;
  // Every cell's nth trial has the same filler, so that cells differ by what is being measured.
  const passages = take(filler.passages(new Random(seed, 'filler', number)), bytes);
  const random = new Random(seed, task, length, depth, number);
  const puzzle = PUZZLES[task]({ random, depth: depth ?? 0, code: codeMaker(random, passages.join('')) });
  const room = bytes - bytesOf(trialWindow(brief, puzzle, [], maxTokens));
  return { puzzle, window: trialWindow(brief, puzzle, take(passages, room), maxTokens) };
}

/** Codes differ from each other and, unless it holds nearly every number, from all that the filler holds. */
function codeMaker(random: Random, filler: string): () => string {
  const inFiller = new Set(filler.match(/\d+/g));
  const given = new Set<string>();
  return () => {
    for (let draws = 0; ; draws++) {
      const code = String(1000 + random.below(9000));
      if (given.has(code) || (inFiller.has(code) && draws < MOST_REDRAWS)) continue;
      given.add(code);
      return code;
    }
  };
}

/**
 * Only a call that says nothing of how the model reads is an error. A blank reply, or one that rambles on
 * until it is cut off, is how some models fail at length, and leaving those out would flatter them.
 */
export function grade(puzzle: Puzzle, outcome: Outcome): Graded | { error: string } {
  if (outcome.kind === 'failure') {
    if (isTooLong(outcome.message) || outcome.message.startsWith('413')) return { verdict: 'too-long' };
    return { error: outcome.message.replace(/; lower --window-tokens.*/, '') };
  }
  if (outcome.stopReason === 'model_context_window_exceeded') return { verdict: 'too-long' };
  const reply = withoutThinking(outcome.text, '').trim();
  const hasAnswered =
    outcome.stopReason === 'end_turn' || (outcome.stopReason === 'max_tokens' && reply !== '');
  const finished = finishedText(outcome);
  if (!hasAnswered && 'error' in finished) return { error: finished.error };
  const miss = outcome.stopReason === 'max_tokens' ? 'cut-off' : 'wrong';
  const verdict = puzzle.isCorrect(reply) ? 'correct' : miss;
  return { verdict, expected: puzzle.expected, reply, inputTokens: inputTokensOf(outcome) };
}
