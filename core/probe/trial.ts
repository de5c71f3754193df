/** Builds a trial's window from the plan and the measured token ratio, and grades the reply. */
import type { Brief } from '../../schema/batch/brief.js';
import type { Prompt } from '../../schema/calls/prompt.js';
import type { Outcome } from '../../schema/calls/reply.js';
import type { Window } from '../../schema/calls/window.js';
import type { Graded, Trial } from '../../schema/probe/plan.js';
import { withoutThinking } from '../answers/extract.js';
import { finishedText } from '../answers/stop-reasons.js';
import { bytesOf } from '../windows/size.js';
import { trialPrompt } from '../windows/trial.js';
import { type Filler, take } from './filler.js';
import { PROSE_BYTES_PER_TOKEN } from './grid.js';
import { PUZZLES, type Puzzle } from './puzzles.js';
import { Random } from './random.js';

/** Just under the nominal length, since a context window often ends, or a higher price begins, at a round number. */
const LENGTH_SHARE = 0.98;
const MOST_REDRAWS = 50;

export interface TrialContext {
  brief: Brief;
  seed: number;
  filler: Filler;
  ratio: TokenRatio;
  maxTokens: number;
  encode(prompt: Prompt): Window;
}

export function buildTrial(context: TrialContext, trial: Trial): { puzzle: Puzzle; window: Window } {
  const { brief, seed, filler, ratio, maxTokens, encode } = context;
  const { task, length, depth, number } = trial;
  const bytes = (LENGTH_SHARE * length - ratio.fixedTokens) * ratio.bytesPerToken;
  // Every cell's nth trial has the same filler, so that cells differ by what is being measured.
  const passages = take(filler.passages(new Random(seed, 'filler', number)), bytes);
  const random = new Random(seed, task, length, depth, number);
  const puzzle = PUZZLES[task]({ random, depth: depth ?? 0, code: codeMaker(random, passages.join('')) });
  const room = bytes - bytesOf(encode(trialPrompt(brief, puzzle, [], maxTokens)));
  return { puzzle, window: encode(trialPrompt(brief, puzzle, take(passages, room), maxTokens)) };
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
 * Blank and cut-off replies are graded as wrong, not as errors. That is how some models fail on long input, so
 * excluding them would inflate the score.
 */
export function grade(puzzle: Puzzle, outcome: Outcome): Graded | { error: string } {
  if (outcome.kind === 'failure') {
    if (outcome.cause === 'too-long') return { verdict: 'too-long' };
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

/** A window takes `fixedTokens`, and a token more for every `bytesPerToken` of its text. */
export interface TokenRatio {
  fixedTokens: number;
  bytesPerToken: number;
}

export const DEFAULT_TOKEN_RATIO: TokenRatio = { fixedTokens: 0, bytesPerToken: PROSE_BYTES_PER_TOKEN };

/** Null if the endpoint did not say. */
export function inputTokensOf(outcome: Outcome): number | null {
  if (outcome.kind === 'failure') return null;
  const { input, cacheRead, cacheWrite } = outcome.usage;
  return input + cacheRead + cacheWrite || null;
}
