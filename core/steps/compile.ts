/** From the steps of a job file to those that are run. Whatever is misspelt is an error here, before any call. */

import type { Brief } from '../../schema/batch/brief.js';
import type { Step } from '../../schema/batch/steps.js';
import type { Target } from '../../schema/calls/endpoint.js';
import type { Options, StepOptions } from '../../schema/jobs/options.js';
import { usageError } from '../errors.js';
import { RAW_BLOCK } from '../templates/template.js';
import { agentBrief } from './agent-step.js';
import { CITE_RULE } from './citations.js';
import { discoverCount, discoveryBrief } from './labels.js';
import type { ColumnUse } from './scope.js';
import { Scope } from './scope.js';

const RESERVED = [
  'text',
  'id',
  'index',
  'source',
  'conversation',
  'role',
  'time',
  'fields',
  'item',
  'key',
  'all',
  'count',
  'failed',
];
export const ONLY_IN_A_STEP = ['prompt', 'schema', 'labels', 'checks', 'combine', 'retrieve'] as const;

/** The steps that the options list. Labels to discover make a step of a plain batch. */
export function listedSteps(options: Options): StepOptions[] | undefined {
  const { steps, prompt, labels, checks, combine, retrieve } = options;
  if (steps === undefined)
    return discoverCount(labels) === undefined
      ? undefined
      : [{ name: 'label', prompt, labels, checks, combine, retrieve }];
  const misplaced = [...ONLY_IN_A_STEP, 'groupBy' as const].find((key) => options[key] !== undefined);
  if (misplaced === undefined) return steps;
  const remedy = `Put it in one of the steps${misplaced === 'groupBy' ? ', as `by`' : ''}. If the folder remembers it from an earlier run, add --reset.`;
  throw usageError('bad-steps', `A job with steps cannot also have ${misplaced}.`, remedy);
}

/** The options in force for one step. Its provider, model, effort, brief and limits are the job's unless it has its own. */
export function stepOptions(options: Options, name: string | null): Options {
  const step = name === null ? undefined : listedSteps(options)?.find((each) => each.name === name);
  if (step === undefined) return options;
  const {
    name: _name,
    where: _where,
    each: _each,
    by: _by,
    cite: _cite,
    agent,
    limits,
    provider = agent?.provider,
    rules = [],
    ...own
  } = step;
  const isElsewhere = provider !== undefined && provider !== (options.provider ?? 'anthropic');
  const endpoint = provider && options.stepEndpoints?.[provider]?.endpoint;
  return {
    ...options,
    ...(isElsewhere && { provider, endpoint, model: undefined, fallbackModel: undefined }),
    ...Object.fromEntries(Object.entries({ ...own, ...limits }).filter(([, value]) => value !== undefined)),
    ...(agent && { model: agent.model ?? (isElsewhere ? undefined : options.model), mode: undefined }),
    rules: [...(options.rules ?? []), ...rules, ...(step.cite ? [CITE_RULE] : [])],
    steps: undefined,
  };
}

export interface Compiled {
  steps: Step[];
  /** What the steps read of the input's records, to be checked against them. */
  columns: ColumnUse[];
}

/** These know the providers' defaults. */
interface BriefMakers {
  briefOf(options: Options): Brief;
  agentTarget(options: Options): Target & { model: string };
}

/** `until` is the last step to run. */
export function compileSteps(
  options: Options,
  { briefOf, agentTarget }: BriefMakers,
  until?: string,
): Compiled | null {
  const all = listedSteps(options);
  requireStepName(until, all ?? []);
  if (all === undefined) return null;
  const steps: Step[] = [];
  const scope = new Scope();
  let end = Number.POSITIVE_INFINITY;
  for (const listed of all) {
    const { name, where, each, by, cite, labels, agent } = listed;
    requireSound(listed, all);
    const discover = discoverCount(labels);
    const own = stepOptions(options, name);
    scope.enter(listed);
    const plain = agent
      ? agentBrief({ ...listed, agent }, { ...own, ...agentTarget(own) }, scope.subject(listed))
      : briefOf({ ...own, ...wordingOf(own, scope.subject(listed), by !== undefined) });
    const brief: Brief =
      by === undefined ? plain : { combine: 'merge', ...plain, members: cite ? 'cited' : 'plain' };
    scope.check(listed, brief);
    const isDerived = steps.length > 0 || (each ?? by ?? discover) !== undefined;
    if (isDerived && steps.length === 0)
      steps.push({ name: null, kind: 'records', source: 0, brief: plain, isInput: true });
    const shape = { source: Math.max(0, steps.length - 1), where, each, discover };
    if (discover !== undefined)
      steps.push({
        ...shape,
        name: null,
        kind: 'labels',
        brief: { ...discoveryBrief(brief), labelsFor: name },
      });
    steps.push({
      ...shape,
      name,
      kind: !isDerived ? 'records' : by === undefined ? 'rows' : 'groups',
      by,
      brief,
    });
    scope.leave(listed, brief);
    if (name === until) end = steps.length;
  }
  return { steps: steps.slice(0, end), columns: scope.columns };
}

function requireSound(
  { name, by, cite, labels, agent, limits, retrieve }: StepOptions,
  all: StepOptions[],
): void {
  const problem = RESERVED.includes(name)
    ? `"${name}" has another meaning in templates, so it cannot name a step`
    : all.filter((other) => other.name.toLowerCase() === name.toLowerCase()).length > 1
      ? `Two steps are named ${name}`
      : cite && (by === undefined || labels !== undefined)
        ? `The step ${name} has \`cite\`, which needs \`by\` and an answer that is not a label`
        : by !== undefined && discoverCount(labels) !== undefined
          ? `The step ${name} has \`by\`, and labels are discovered only for single rows`
          : retrieve && (by ?? agent) !== undefined
            ? `The step ${name} has \`retrieve\`, which is only for single rows that a model answers`
            : agent === undefined && limits?.concurrency !== undefined
              ? `The step ${name} has a concurrency, which only a step with \`agent\` can have`
              : null;
  if (problem !== null) throw usageError('bad-steps', `${problem}.`, 'Correct it in `steps`.');
}

/** A step whose prompt shows nothing is shown its subject, as a plain batch is shown the text. */
function wordingOf({ prompt, labels, schema, brief }: Options, subject: string, isGroup: boolean): Options {
  if (subject === 'text' && !isGroup) return {};
  const verb = labels
    ? 'Classify'
    : schema
      ? 'Extract the fields from'
      : brief
        ? 'Carry out your task on'
        : 'Summarise';
  if (prompt === undefined) return { prompt: `${verb} ${isGroup ? 'these' : 'this'}: {{ ${subject} }}` };
  return /\{\{|\becho\s/.test(prompt.replace(RAW_BLOCK, '')) ? {} : { prompt: `${prompt} {{ ${subject} }}` };
}

/** No name stands for the last step, and is always valid. */
export function requireStepName(name: string | undefined, steps: Pick<Step, 'name'>[]): void {
  const names = steps.flatMap((step) => step.name ?? []);
  if (name === undefined || names.includes(name)) return;
  const remedy = names.length === 0 ? 'The job has no `steps`.' : `Its steps are: ${names.join(', ')}.`;
  throw usageError('no-such-step', `The job has no step named ${name}.`, remedy);
}
