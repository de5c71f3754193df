import type { Fault } from '../../schema/batch/shipment.js';
import type { Outcome } from '../../schema/calls/reply.js';

const FINISHED = ['end_turn', 'stop_sequence'];

const UNFINISHED: Record<string, Fault> = {
  max_tokens: { error: 'the answer was cut off at the output limit (--max-tokens)', next: 'longer' },
  model_context_window_exceeded: {
    error: "the answer was cut off by the model's context window; lower --window-tokens",
    next: 'fallback',
  },
  refusal: { error: 'the model refused', next: 'fallback' },
};

/** Whether a request was rejected for exceeding the model's context window. */
export function isTooLong(message: string): boolean {
  return /too long|context (size|length|window)/i.test(message);
}

export const ABOUT_SCHEMA = /output_config|schema|grammar|extra inputs|unknown (field|param)/i;

/** The text of a reply that the model finished. HTTP 200 alone means nothing. */
export function finishedText(outcome: Outcome): { text: string } | Fault {
  if (outcome.kind === 'failure') {
    const remedy = isTooLong(outcome.message) ? '; lower --window-tokens' : '';
    return { error: `${outcome.message}${remedy}`, next: 'nobody' };
  }
  if (!FINISHED.includes(outcome.stopReason)) {
    return (
      UNFINISHED[outcome.stopReason] ?? {
        error: `the model did not finish (${outcome.stopReason})`,
        next: 'again',
      }
    );
  }
  const text = outcome.text.trim();
  return text === '' ? { error: 'the answer was blank', next: 'again' } : { text };
}
