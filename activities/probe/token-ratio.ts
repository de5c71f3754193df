/**
 * Models count the same text very differently, and not every endpoint offers to count it. So a probe begins
 * with two calls, one with no filler and one with some, and sizes its windows by the usage that they report.
 */

import { sha256 } from '../../core/hash.js';
import { type Filler, take } from '../../core/probe/filler.js';
import { calibrationTokens, PROSE_BYTES_PER_TOKEN } from '../../core/probe/grid.js';
import { Random } from '../../core/probe/random.js';
import type { TokenRatio } from '../../core/probe/trial.js';
import { DEFAULT_TOKEN_RATIO, inputTokensOf } from '../../core/probe/trial.js';
import { bytesOf } from '../../core/windows/size.js';
import { trialPrompt } from '../../core/windows/trial.js';
import { findAnswers } from '../../db/batch/answers.js';
import { encode } from '../../providers/index.js';
import type { Window } from '../../schema/calls/window.js';
import type { ProbePlan } from '../../schema/probe/plan.js';
import type { StintContext } from '../batch/task.js';

/** Null if the stint stopped first. */
export async function measureTokenRatio(
  context: StintContext,
  plan: ProbePlan,
  filler: Filler,
): Promise<TokenRatio | null> {
  const sample = take(
    filler.sample(new Random(plan.seed, 'gauge')),
    calibrationTokens(plan) * PROSE_BYTES_PER_TOKEN,
  );
  const windowOf = (passages: string[]): Window =>
    encode(context.brief, trialPrompt(context.brief, { facts: [], question: 'Reply with OK.' }, passages, 1));
  const [bare, filled] = [windowOf([]), windowOf(sample)];
  const least = await countTokens(context, 'bare', bare);
  const most = least === null ? null : await countTokens(context, 'filled', filled);
  if (least === null || most === null) return null;

  const bytesPerToken = (bytesOf(filled) - bytesOf(bare)) / (most - least);
  // No tokenizer is outside these bounds, so such usage is made up.
  const isPlausible = least > 0 && bytesPerToken >= 1 && bytesPerToken <= 12;
  return isPlausible
    ? { bytesPerToken, fixedTokens: least - bytesOf(bare) / bytesPerToken }
    : DEFAULT_TOKEN_RATIO;
}

/** The count is stored as an answer, so that every stint uses the same one. Zero if the endpoint reports no usage. */
async function countTokens(
  { db, lease, brief, caller }: StintContext,
  name: string,
  window: Window,
): Promise<number | null> {
  const key = sha256(`gauge ${name}`);
  const [known] = (
    await findAnswers(db, { jobId: lease.jobId, brief, limits: { fresh: true } }, [key])
  ).values();
  if (known !== undefined) return Number(known.output);
  const counted = await caller.ask(window, [], (outcome) => {
    const output = inputTokensOf(outcome) ?? 0;
    return { answers: [{ key, output }], output };
  });
  return counted?.output ?? null;
}
