import type { Fault } from '../../schema/batch/shipment.js';
import type { Usage } from '../../schema/calls/prices.js';
import type { Outcome, Reply, StopReason } from '../../schema/calls/reply.js';
import { NO_USAGE } from '../../schema/calls/reply.js';

export const TOO_LONG_REMEDY = 'lower --window-tokens';

/** What is wrong with a reply that stopped for this reason. Null if the model finished it. */
const FAULTS: Record<StopReason, Fault | null> = {
  end_turn: null,
  tool_use: null,
  max_tokens: { error: 'the answer was cut off at the output limit (--max-tokens)', next: 'longer' },
  model_context_window_exceeded: {
    error: `the answer was cut off by the model's context window; ${TOO_LONG_REMEDY}`,
    next: 'fallback',
  },
  refusal: { error: 'the model refused', next: 'fallback' },
  pause_turn: { error: 'the model did not finish', next: 'again' },
  other: { error: 'the model did not finish', next: 'again' },
};

/** Takes a stop reason, or any outcome of a stored call. */
export function isFinished(outcome: string): boolean {
  return FAULTS[outcome as StopReason] === null;
}

/** The outcome that is stored with a call. */
export function outcomeOf(reply: Reply): string {
  return reply.kind === 'completion' ? (reply.stopDetail ?? reply.stopReason) : reply.kind;
}

/** The text of an answer that the model finished. A reply with HTTP 200 may still be cut off, refused or blank. */
export function finishedText(outcome: Outcome): { text: string } | Fault {
  if (outcome.kind === 'failure')
    return {
      error: outcome.message + (outcome.cause === 'too-long' ? `; ${TOO_LONG_REMEDY}` : ''),
      next: 'nobody',
    };
  // A batch offers no tools, so the text before a call of one is not an answer.
  const fault = FAULTS[outcome.stopReason === 'tool_use' ? 'other' : outcome.stopReason];
  if (fault !== null)
    return fault.next === 'again' ? { ...fault, error: `${fault.error} (${outcomeOf(outcome)})` } : fault;
  const text = outcome.text.trim();
  return text === '' ? { error: 'the answer was blank', next: 'again' } : { text };
}

export function usageOf(reply: Reply): Usage {
  return reply.kind === 'completion' ? reply.usage : NO_USAGE;
}
