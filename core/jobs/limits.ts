/** The limits in force: what the user chose, and the defaults for the rest. */
import { z } from 'zod';
import type { Brief } from '../../schema/batch/brief.js';
import type { Target } from '../../schema/calls/endpoint.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Limits, Options, Reading } from '../../schema/jobs/options.js';
import { readingSchema } from '../../schema/jobs/options.js';
import { stepOptions } from '../steps/compile.js';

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

/** The limits of one step's pass. `--max-tokens` may have been chosen for a one-word answer, so a group gets more. */
export function limitsOfPass(
  options: Options,
  { name, kind, brief }: { name: string | null; kind: string; brief: Brief },
): Limits {
  const limits = limitsOf(stepOptions(options, brief.labelsFor ?? name));
  const isChosen = options.steps?.some((step) => step.name === name && step.limits?.maxTokens !== undefined);
  if ((kind !== 'groups' && brief.members === undefined) || isChosen) return limits;
  return { ...limits, maxTokens: Math.max(limits.maxTokens, LEAST_GROUP_TOKENS), mayRaiseMaxTokens: true };
}

/** Whether a job's calls to this endpoint wait for a key. */
export function needsKeyAt(
  job: { options: Options; needsKey: boolean },
  { provider = 'anthropic', endpoint }: Target,
): boolean {
  const other = job.options.stepEndpoints?.[provider];
  return endpoint !== BUILTIN_ENDPOINT && (other?.endpoint === endpoint ? other.needsKey : job.needsKey);
}

export function flagOf(option: string): string {
  return `--${option === 'rules' ? 'rule' : option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
