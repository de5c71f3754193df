import type { Json } from '../../schema/record.js';
import type { Outcome } from './caller.js';

export type Judgement = { output: Json } | { error: string };

const FINISHED = ['end_turn', 'stop_sequence'];

const UNFINISHED: Record<string, string> = {
  max_tokens: 'the answer was cut off at the output limit; raise --max-tokens and retry',
  model_context_window_exceeded: "the answer was cut off by the model's context window",
  refusal: 'the model refused',
};

/** Whether a call produced an answer. Code decides; HTTP 200 alone means nothing. */
export function judge(outcome: Outcome): Judgement {
  if (outcome.kind === 'failure') return { error: outcome.message };
  if (!FINISHED.includes(outcome.stopReason)) {
    return { error: UNFINISHED[outcome.stopReason] ?? `the model did not finish (${outcome.stopReason})` };
  }
  const output = outcome.text.trim();
  return output === '' ? { error: 'the answer was blank' } : { output };
}
