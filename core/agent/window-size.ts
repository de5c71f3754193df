import type { Reason } from '../../schema/jobs/status.js';

/** Tokens kept free in a window, so that there is always room for a final turn to update the note. */
export function marginOf(windowTokens: number, closingTokens: number): number {
  return Math.max(Math.ceil(windowTokens / 6), 2 * closingTokens + 400);
}

export function windowTooSmall(tokens: number, windowTokens: number): Reason {
  return {
    code: 'window-too-small',
    message: `The fixed parts of a window (tools, brief, context files, note and rules) take about ${tokens} tokens, which leaves no room to work in ${windowTokens}. None of them is ever trimmed.`,
    remedy: 'Shorten them, or raise limits.windowTokens (--window-tokens).',
  };
}
