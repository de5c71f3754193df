import { withoutDate } from '../../core/prices.js';
import type { Effort } from '../../schema/calls/effort.js';
import type { Price } from '../../schema/calls/prices.js';

/** Anthropic's list prices. Those of Mythos 5.2 are assumed to be Fable's, and the cache prices of 5.6 those of 5.5. */
const PRICES: Record<string, Price> = {
  'claude-fable-5-2': { input: 8, output: 40, cacheRead: 0.2 },
  'claude-mythos-5-2': { input: 8, output: 40, cacheRead: 0.2 },
  'claude-fable-5-1': { input: 10, output: 50, cacheRead: 0.25 },
  'claude-mythos-5-1': { input: 10, output: 50, cacheRead: 0.25 },
  'claude-fable-5': { input: 10, output: 50 },
  'claude-mythos-5': { input: 10, output: 50 },
  'claude-opus-5-6': { input: 4, output: 20, cacheRead: 0.2 },
  'claude-opus-5-5': { input: 4, output: 20, cacheRead: 0.2 },
  'claude-opus-5': { input: 5, output: 25 },
  'claude-opus-4-8': { input: 5, output: 25 },
  'claude-opus-4-7': { input: 5, output: 25 },
  'claude-opus-4-6': { input: 5, output: 25 },
  'claude-opus-4-5': { input: 5, output: 25 },
  'claude-sonnet-5-6': { input: 2, output: 10, cacheRead: 0.1 },
  'claude-sonnet-5-5': { input: 2, output: 10, cacheRead: 0.1 },
  'claude-sonnet-5': { input: 2, output: 10 },
  'claude-sonnet-4-6': { input: 3, output: 15 },
  'claude-haiku-5-5': { input: 0.1, output: 0.5, long: { tokens: 100_000, factor: 5 } },
  'claude-haiku-4-5': { input: 1, output: 5 },
};

/** The shortest prefix, in tokens, that older models cache. */
const LEAST_CACHED: [RegExp, number][] = [
  [/^claude-(haiku-4-5|opus-4-[56])/, 4096],
  [/^claude-opus-4-7/, 2048],
  [/^claude-(opus-4-8|sonnet-4-6|sonnet-5$)/, 1024],
];

/** Anthropic's name for a model, without a date, and without what Bedrock puts around it. */
function nameOf(model: string): string {
  return withoutDate(model.replace(/^(\w+\.)?anthropic\.|-v\d(:\d)?$/g, ''));
}

export function claudePrice(model: string): Price | null {
  return Object.hasOwn(PRICES, nameOf(model)) ? (PRICES[nameOf(model)] ?? null) : null;
}

export function leastCachedTokens(model: string): number {
  return LEAST_CACHED.find(([models]) => models.test(nameOf(model)))?.[1] ?? 512;
}

export function hasEffort(model: string): boolean {
  return !nameOf(model).startsWith('claude-haiku-4');
}

/** Models from the fifth generation on think unless they are told not to. */
export function thinksByDefault(model: string): boolean {
  return /^claude-[a-z]+-(?:[5-9]|\d\d)\b/.test(nameOf(model));
}

/** Only some models can be told not to think. The rest get the lowest effort. */
export function thinkingFor(model: string, effort: Effort): { thinking?: string; level?: Effort } {
  if (effort !== 'none' && hasEffort(model)) return { level: effort };
  if (nameOf(model).startsWith('claude-haiku-5')) return { thinking: 'disabled' };
  if (nameOf(model).startsWith('claude-sonnet-5-5')) return { thinking: 'between_tools' };
  return thinksByDefault(model) ? { level: 'low' } : {};
}

/** System messages in mid-conversation: Opus from 4.8, Fable, and the rest from 5.5. */
export function hasSystemMessages(model: string): boolean {
  const [, line, major, minor = 0] = /^claude-([a-z]+)-(\d+)(?:-(\d)\b)?/.exec(nameOf(model)) ?? [];
  return line === 'fable' || Number(`${major}.${minor}`) >= (line === 'opus' ? 4.8 : 5.5);
}
