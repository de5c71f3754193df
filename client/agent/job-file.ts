import { resolve } from 'node:path';
import type { z } from 'zod';
import { AGENT_BUDGET, AGENT_MAX_TOKENS } from '../../core/agent/limits.js';
import { defaultModel } from '../../providers/terms.js';
import { agentFileSchema, agentJobLimitsSchema, type Plan } from '../../schema/agent/job-file.js';
import { canonical } from '../jobs/folders.js';
import { type JobFile, parseGiven, parseJobFile, withIndexPath } from '../jobs/job-file.js';

export interface AgentFile extends JobFile {
  plan: Plan;
  /** Whether each is the default, and not the file's. */
  defaultBudget: boolean;
  defaultModel: boolean;
  /** The file says `checks: none`. */
  unchecked: boolean;
  branch?: string | boolean;
  /** It is a task from the command line, which has no file to tell it from another. */
  isInline?: boolean;
}

const FORM = {
  schema: agentFileSchema,
  homes: { '': agentFileSchema, 'limits.': agentJobLimitsSchema },
  remedy: 'docs/agents.md lists the keys, and docs/agent.schema.json checks them in an editor.',
};

/** `added` are checks and rules from the command line. */
export function readAgentFile(
  path: string,
  added: Pick<Plan, 'checks' | 'rules'> = { checks: [], rules: [] },
): AgentFile {
  const file = parseJobFile(path, FORM);
  const checks =
    added.checks.length === 0
      ? file.checks
      : [...(file.checks === 'none' ? [] : file.checks), ...added.checks];
  return agentFileOf({ ...file, checks, rules: [...file.rules, ...added.rules] }, canonical(resolve(path)));
}

/** From the keys of a job file, as a program gives them. */
export function agentFileFrom(keys: object): AgentFile {
  return agentFileOf(parseGiven({ kind: 'agent', ...keys }, FORM), '');
}

function agentFileOf(file: z.infer<typeof agentFileSchema>, path: string): AgentFile {
  const {
    $schema: _editor,
    kind: _kind,
    provider,
    model,
    effort,
    limits,
    notify,
    hooks,
    branch,
    ...keys
  } = file;
  const unchecked = keys.checks === 'none';
  const plan = { ...withIndexPath(keys, path), checks: unchecked ? [] : keys.checks };
  const options = {
    provider,
    model: model ?? defaultModel({}, 'agent'),
    effort,
    notify,
    hooks,
    budget: AGENT_BUDGET,
    maxTokens: AGENT_MAX_TOKENS,
    ...limits,
  };
  // As it will come back from the ledger, so that the two can be compared.
  const stored = JSON.parse(JSON.stringify({ options, plan }));
  return {
    path,
    ...stored,
    branch,
    defaultBudget: limits?.budget === undefined,
    defaultModel: model === undefined,
    unchecked,
  };
}
