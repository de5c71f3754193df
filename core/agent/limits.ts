import type { AgentLimits, Given } from '../../schema/agent/limits.js';
import type { Options } from '../../schema/jobs/options.js';

export const AGENT_BUDGET = 10;

/** Thinking and a whole file must fit in a reply. */
export const AGENT_MAX_TOKENS = 8192;

/** The default window, in tokens. Above `most`, some models cost more for each. */
export const AGENT_WINDOW = { least: 8000, unknownModel: 32_000, most: 100_000 };

export function agentLimitsOf(given: Given & Pick<Options, 'defaultWindowTokens'>): AgentLimits {
  const windowTokens = given.windowTokens ?? given.defaultWindowTokens ?? AGENT_WINDOW.unknownModel;
  return {
    turns: given.turns ?? 2000,
    minutes: given.minutes ?? 1440,
    stintTurns: given.stintTurns ?? 40,
    noteTokens: given.noteTokens ?? Math.floor(windowTokens / 8),
    idleStints: given.idleStints ?? 4,
    windowTokens,
  };
}
