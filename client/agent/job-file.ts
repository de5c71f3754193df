import { resolve } from 'node:path';
import { agentFileSchema, agentJobLimitsSchema, type Plan } from '../../schema/agent/job-file.js';
import { AGENT_BUDGET, AGENT_MAX_TOKENS, AGENT_MODEL } from '../../schema/agent/limits.js';
import { canonical } from '../folders.js';
import { type JobFile, parseJobFile } from '../job-file.js';

export interface AgentFile extends JobFile {
  plan: Plan;
  /** The budget is the default, not the file's. */
  defaultBudget: boolean;
}

export function readAgentFile(path: string): AgentFile {
  const file = parseJobFile(path, {
    schema: agentFileSchema,
    homes: { '': agentFileSchema, 'limits.': agentJobLimitsSchema },
    remedy: 'docs/agents.md lists the keys, and docs/agent.schema.json checks them in an editor.',
  });
  const { $schema: _editor, kind: _kind, model = AGENT_MODEL, effort, limits, notify, ...plan } = file;
  const options = { model, effort, notify, budget: AGENT_BUDGET, maxTokens: AGENT_MAX_TOKENS, ...limits };
  // As it will come back from the ledger, so that the two can be compared.
  const stored = JSON.parse(JSON.stringify({ options, plan }));
  return { path: canonical(resolve(path)), ...stored, defaultBudget: limits?.budget === undefined };
}
