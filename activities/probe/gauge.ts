/**
 * Models count the same text very differently, and not every endpoint offers to count it. So a probe begins
 * with two calls, one with no filler and one with some, and sizes its windows by the usage that they report.
 */
import { findAnswers } from '../../db/answers.js';
import { sha256 } from '../../schema/hash.js';
import { gaugeTokens, PROSE_BYTES_PER_TOKEN, type ProbePlan } from '../../schema/probe/plan.js';
import type { Window } from '../../schema/window.js';
import type { Outcome } from '../batch/caller.js';
import type { Bench } from '../batch/task.js';
import { bytesOf } from '../limits/size.js';
import { trialWindow } from '../window/trial.js';
import { type Filler, take } from './filler.js';
import { Random } from './random.js';

/** A window takes `fixedTokens`, and a token more for every `bytesPerToken` of its text. */
export interface Gauge {
  fixedTokens: number;
  bytesPerToken: number;
}

export const ASSUMED: Gauge = { fixedTokens: 0, bytesPerToken: PROSE_BYTES_PER_TOKEN };

/** Null if the endpoint did not say. */
export function inputTokensOf(outcome: Outcome): number | null {
  if (outcome.kind === 'failure') return null;
  const { input, cacheRead, cacheWrite } = outcome.usage;
  return input + cacheRead + cacheWrite || null;
}

/** Null if the stint stopped first. */
export async function readGauge(bench: Bench, plan: ProbePlan, filler: Filler): Promise<Gauge | null> {
  const sample = take(
    filler.sample(new Random(plan.seed, 'gauge')),
    gaugeTokens(plan) * PROSE_BYTES_PER_TOKEN,
  );
  const windowOf = (passages: string[]): Window =>
    trialWindow(bench.brief, { facts: [], question: 'Reply with OK.' }, passages, 1);
  const [bare, filled] = [windowOf([]), windowOf(sample)];
  const least = await countTokens(bench, 'bare', bare);
  const most = least === null ? null : await countTokens(bench, 'filled', filled);
  if (least === null || most === null) return null;

  const bytesPerToken = (bytesOf(filled) - bytesOf(bare)) / (most - least);
  // No tokenizer is outside these bounds, so such usage is made up.
  const isPlausible = least > 0 && bytesPerToken >= 1 && bytesPerToken <= 12;
  return isPlausible ? { bytesPerToken, fixedTokens: least - bytesOf(bare) / bytesPerToken } : ASSUMED;
}

/** The count is filed as an answer, so that every stint sizes by the same one. Zero if there is none. */
async function countTokens(
  { db, lease, brief, caller }: Bench,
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
