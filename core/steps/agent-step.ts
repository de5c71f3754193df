/** A step that runs an agent for each row: from its keys to a brief, and from a row to an agent's plan. */

import type { AgentKeys, Plan } from '../../schema/agent/job-file.js';
import type { AgentStep, Brief, JsonSchema } from '../../schema/batch/brief.js';
import type { StepRow } from '../../schema/batch/record.js';
import type { Target } from '../../schema/calls/endpoint.js';
import { EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import type { Options, StepOptions } from '../../schema/jobs/options.js';
import { branchName } from '../agent/branch-name.js';
import { AGENT_BUDGET, AGENT_MAX_TOKENS } from '../agent/limits.js';
import type { StintError } from '../errors.js';
import { usageError } from '../errors.js';
import { renderText, variablesOf } from '../templates/template.js';

export const AGENT_OUTPUT: JsonSchema = {
  type: 'object',
  properties: { branch: { type: 'string' }, commit: { type: 'string' }, summary: { type: 'string' } },
};

const NOT_BESIDE_AGENT = [
  'prompt',
  'brief',
  'schema',
  'labels',
  'checks',
  'combine',
  'by',
  'cite',
  'model',
  'provider',
  'effort',
] as const;
const OUTPUT = /\{\{(.*?)\}\}/gs;

/** `own` are the step's options, and `subject` what its brief is shown if it names nothing. */
export function agentBrief(
  step: StepOptions & { agent: AgentKeys },
  own: Options & Target & { model: string },
  subject: string,
): Brief {
  const { name, agent } = step;
  const refuse = (problem: string, remedy: string): StintError =>
    usageError('bad-steps', `The step ${name} ${problem}.`, remedy);
  const misplaced = NOT_BESIDE_AGENT.find((key) => step[key] !== undefined);
  if (misplaced !== undefined)
    throw refuse(`has both agent and ${misplaced}`, 'Put what its agents need under `agent`.');
  if (own.model === EXTRACTIVE_MODEL)
    throw refuse(`has agents, and ${own.model} cannot use tools`, 'Name another model under `agent`.');
  const {
    provider: _provider,
    model: _model,
    effort,
    limits,
    notify,
    hooks,
    branch,
    brief = '',
    checks,
    ...keys
  } = agent;
  if (checks !== 'none' && checks.length === 0 && !keys.phases?.at(-1)?.checks.length)
    throw refuse(
      "has no checks, so nothing but an agent's word would say when it is done",
      'Add one under `agent`, such as `checks: [{ run: npm test }]`, or say `checks: none`.',
    );
  const rate = Object.keys(limits ?? {}).find((key) => key.endsWith('PerMinute'));
  if (rate !== undefined)
    throw refuse(`gives each agent ${rate}, which they all share`, "Put it in the job's own `limits`.");
  if (branch === false)
    throw refuse(
      'has `branch: false`, and its agents would share one folder',
      'Leave it out, or give a name such as "fix/{{ id }}".',
    );

  const values: string[] = [];
  const isOwnItem = keys.phases?.some(({ each }) => each !== undefined);
  // Row values become fields of the agent's item, which are never parsed as part of a command, glob or pattern.
  const asFields = <Part>(part: Part): Part =>
    JSON.parse(JSON.stringify(part ?? null), (_key, value: unknown) =>
      typeof value !== 'string'
        ? value
        : value.replace(OUTPUT, (output, inner: string) =>
            isOwnItem && /^\s*item\b/.test(inner)
              ? output
              : `{{ item.${fieldName(values.push(output) - 1)} }}`,
          ),
    ) ?? undefined;
  const plan: Plan = {
    ...keys,
    rules: asFields([...(own.rules ?? []), ...keys.rules]),
    checks: asFields(checks === 'none' ? [] : checks),
    context: asFields(keys.context),
    phases: asFields(keys.phases),
  };
  const task =
    /\{\{/.test(brief) || (values.length > 0 && keys.phases) ? brief : `${brief}\n\n{{ ${subject} }}`.trim();
  const template = typeof branch === 'string' ? branch : `stint/${name}-{{ id | default: index }}`;
  const { provider = 'anthropic', endpoint, model } = own;
  const options = { effort, notify, hooks, budget: AGENT_BUDGET, maxTokens: AGENT_MAX_TOKENS, ...limits };
  return {
    layout: 1,
    ...(provider !== 'anthropic' && { provider }),
    endpoint,
    model,
    effort: effort ?? 'none',
    text: '',
    // It is never sent. It makes the row's key cover every value that the agent is given.
    prompt: [task, template, ...values].join('\n'),
    rules: [],
    schema: AGENT_OUTPUT,
    labels: null,
    checks: [],
    agent: JSON.parse(JSON.stringify({ plan, options, task, branch: template, values })),
  };
}

function fieldName(at: number): string {
  return `row_value_${at + 1}`;
}

/** The plan and the branch of one row's agent. */
export function planOfRow(
  { plan, task, branch, values }: AgentStep,
  row: StepRow,
): { plan: Plan; branch: string } {
  const variables = variablesOf(row);
  const rowValues = Object.fromEntries(
    values.map((output, at) => [fieldName(at), renderText(output, variables)]),
  );
  return {
    plan: { ...plan, brief: renderText(task, variables), rowValues },
    branch: branchName(renderText(branch, variables)),
  };
}
