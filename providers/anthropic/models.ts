import type { Brief } from '../../schema/batch/brief.js';

export function hasEffort(model: string): boolean {
  return !/^claude-haiku-4/.test(model);
}

/** Models from the fifth generation on think unless told not to, and only some can be told. */
export function thinkingFor(
  model: string,
  effort: Brief['effort'],
): { thinking?: string; level?: Brief['effort'] } {
  if (effort !== 'none' && hasEffort(model)) return { level: effort };
  if (/^claude-haiku-5/.test(model)) return { thinking: 'disabled' };
  if (/^claude-sonnet-5-5/.test(model)) return { thinking: 'between_tools' };
  return /^claude-[a-z]+-(?:[5-9]|\d\d)\b/.test(model) ? { level: 'low' } : {};
}

export const DEFAULT_MODEL = 'claude-haiku-5-5';
