/** The limits in force: what the user chose, and the defaults for the rest. */
import { z } from 'zod';
import type { AgentLimits, Given } from '../../schema/agent/limits.js';
import type { Limits, Options, Reading } from '../../schema/jobs/options.js';
import { readingSchema } from '../../schema/jobs/options.js';

export function readingOf(options: Options): Reading {
  return z.object(readingSchema.shape).parse(options);
}

/** The cap in force, in US dollars. */
export function budgetOf({ budget, defaultBudget }: Options): number | undefined {
  return budget === 'none' ? undefined : (budget ?? defaultBudget);
}

export function limitsOf(options: Options): Limits {
  // Thinking counts towards the output limit.
  const maxTokens = options.maxTokens ?? ((options.effort ?? 'none') === 'none' ? 2048 : 16_000);
  const timeout = Math.max(60, Math.ceil(maxTokens / 40));
  const defaults = { concurrency: 16, timeout, windowTokens: 32_000, pack: 1, attempts: 2 };
  const money = { budget: budgetOf(options), chosenBudget: typeof options.budget === 'number' };
  return { ...defaults, ...options, ...money, maxTokens, mayRaiseMaxTokens: options.maxTokens === undefined };
}

const LEAST_GROUP_TOKENS = 1024;

/** `--max-tokens` was chosen for a record's answer, which may be one word, so a group's summary gets more. */
export function limitsOfPass(kind: string, limits: Limits): Limits {
  if (kind !== 'groups') return limits;
  return { ...limits, maxTokens: Math.max(limits.maxTokens, LEAST_GROUP_TOKENS), mayRaiseMaxTokens: true };
}

export const AGENT_BUDGET = 10;

/** Thinking and a whole file must fit in a reply. */
export const AGENT_MAX_TOKENS = 8192;

const WINDOW_TOKENS = 32_000;

export function agentLimitsOf(given: Given): AgentLimits {
  const windowTokens = given.windowTokens ?? WINDOW_TOKENS;
  return {
    turns: given.turns ?? 2000,
    minutes: given.minutes ?? 1440,
    stintTurns: given.stintTurns ?? 40,
    noteTokens: given.noteTokens ?? Math.floor(windowTokens / 8),
    idleStints: given.idleStints ?? 4,
    windowTokens,
  };
}

export function flagOf(option: string): string {
  return `--${option === 'rules' ? 'rule' : option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
