import { withoutDate } from '../../core/prices.js';
import type { Effort } from '../../schema/calls/effort.js';
import type { Price } from '../../schema/calls/prices.js';

/** OpenAI's list prices, as third parties quote them. That of gpt-5.6-sol is without its promotion. */
const PRICES = new Map<string, [input: number, cacheRead: number, output: number]>([
  ['gpt-6.1-sol', [2, 0.1, 10]],
  ['gpt-6.1-terra', [1, 0.05, 5]],
  ['gpt-6-astra', [10, 1, 50]],
  ['gpt-6-sol', [2, 0.2, 10]],
  ['gpt-6-luna', [0.1, 0.01, 0.5]],
  ['gpt-5.6-sol', [5, 0.5, 30]],
  ['gpt-5.6-terra', [2, 0.2, 12]],
  ['gpt-5.6-luna', [0.2, 0.02, 1.2]],
  ['gpt-5.5', [5, 0.5, 30]],
  ['gpt-5.4', [2.5, 0.25, 15]],
  ['gpt-5.4-mini', [0.75, 0.075, 4.5]],
  ['gpt-5', [1.25, 0.125, 10]],
  ['gpt-5-mini', [0.25, 0.025, 2]],
  ['gpt-5-nano', [0.05, 0.005, 0.4]],
  ['gpt-4.1', [2, 0.5, 8]],
  ['gpt-4.1-mini', [0.4, 0.1, 1.6]],
  ['gpt-4.1-nano', [0.1, 0.025, 0.4]],
  ['gpt-4o', [2.5, 1.25, 10]],
  ['gpt-4o-2024-05-13', [5, 5, 15]],
  ['gpt-4o-mini', [0.15, 0.075, 0.6]],
  ['o3', [2, 0.5, 8]],
  ['o4-mini', [1.1, 0.275, 4.4]],
]);

const LONG_PROMPT = { tokens: 272_000, factor: 2, outputFactor: 1.5 };

/** Zero for a model that is not a GPT. Azure writes 3.5 as 35. */
function versionOf(model: string): number {
  return Number(/^gpt-(?!35)(\d+(?:\.\d+)?)/.exec(model)?.[1] ?? 0);
}

export function gptPrice(model: string): Price | null {
  const listed = PRICES.get(model) ?? PRICES.get(withoutDate(model));
  if (listed === undefined) return null;
  const [input, cacheRead, output] = listed;
  const version = versionOf(model);
  const long = version >= 5.4 && !model.includes('mini') ? LONG_PROMPT : undefined;
  return { input, output, cacheRead, cacheWrite: version >= 5.6 ? 1.25 * input : input, long };
}

export function isReasoningModel(model: string): boolean {
  return versionOf(model) >= 5 || /^o\d(-|$)/.test(model);
}

export function isOpenAiModel(model: string): boolean {
  return versionOf(model) > 0 || isReasoningModel(model);
}

/** A model of another maker may take one, so the user is believed. */
export function takesEffort(model: string): boolean {
  return isReasoningModel(model) || !isOpenAiModel(model);
}

/** A higher limit is an error, and Stint raises the limit by itself when an answer is cut off. */
export function mostOutputTokens(model: string): number {
  if (model.startsWith('gpt-4o')) return 16_384;
  return model.startsWith('gpt-4.1') ? 32_768 : Number.POSITIVE_INFINITY;
}

/** The `reasoning_effort` to send. A server may refuse the field, so an unknown model gets it only on request. */
export function reasoningEffort(
  model: string,
  effort: Effort,
  hasTools = false,
): Effort | 'minimal' | undefined {
  const version = versionOf(model);
  const canStopReasoning = version > 5 && !/astra|^gpt-6\.1-sol/.test(model);
  // From GPT-5.4, Chat Completions refuses tools unless reasoning is off.
  if (hasTools && version >= 5.4 && canStopReasoning) return 'none';
  if (effort !== 'none') return takesEffort(model) ? effort : undefined;
  if (!isReasoningModel(model) || /-(chat|pro|codex)/.test(model)) return undefined;
  if (canStopReasoning) return 'none';
  return version === 5 ? 'minimal' : 'low';
}

export function effortUsed(model: string, effort: Effort): Effort {
  const sent = reasoningEffort(model, effort) ?? 'none';
  return sent === 'minimal' ? 'low' : sent;
}

export function agentEffort(model: string): Effort {
  return isReasoningModel(model) && versionOf(model) < 5.4 ? 'medium' : 'none';
}

/** gpt-4o-mini counts up to 48,000 tokens for an image, which is ten times the most of any other model. */
export function imageTokenFactor(model: string): number {
  return model.startsWith('gpt-4o-mini') ? 10 : 1;
}
