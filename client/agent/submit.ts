import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { defaultBranch } from '../../core/agent/branch-name.js';
import { AGENT_BUDGET, agentLimitsOf } from '../../core/agent/limits.js';
import { newBranchState, phasesOf, textOfRule } from '../../core/agent/plan.js';
import { marginOf, windowTooSmall } from '../../core/agent/window-size.js';
import { endpointId, targetOf } from '../../core/endpoint.js';
import { requireNoNameClash, requireNotCheckedOut, tipOf } from '../../core/environment/git.js';
import { isWithin } from '../../core/environment/paths.js';
import type { Env } from '../../core/environment/settings.js';
import { type StintError, usageError } from '../../core/errors.js';
import { hasRecords, hasWorkspace, KINDS, requireLimitsOf } from '../../core/jobs/kinds.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import { BYTES_PER_TOKEN, estimateTokens } from '../../core/text/tokens.js';
import {
  getAgent,
  insertAgent,
  latestTask,
  resetCounters,
  updateAgent,
  updateTask,
} from '../../db/agent/agents.js';
import { forgetCheckRuns } from '../../db/agent/snapshots.js';
import { endStint } from '../../db/agent/stints.js';
import { latestCheckpoint } from '../../db/jobs/checkpoints.js';
import { type Job, jobAt, jobsIn, lockJob } from '../../db/jobs/jobs.js';
import { countStints } from '../../db/jobs/leases.js';
import type { Db } from '../../db/postgres/query.js';
import { priceOf, providerOf } from '../../providers/index.js';
import { defaultModel, requirePrices } from '../../providers/terms.js';
import type { BranchState } from '../../schema/agent/branch.js';
import type { Plan } from '../../schema/agent/job-file.js';
import { EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import { type Consent, requireConsent } from '../jobs/consent.js';
import { findJob, requireKindOf } from '../jobs/find.js';
import { canonical, markedJob } from '../jobs/folders.js';
import { mergeOptions } from '../jobs/options.js';
import type { Draft, SubmitOrder } from '../jobs/submit.js';
import { createJob, needsKey, submitJob } from '../jobs/submit.js';
import { beyondSafeLength, defaultWindowOf } from '../probe/result.js';
import type { Session } from '../session.js';
import { firstItems, requireFillable } from './items.js';
import type { AgentFile } from './job-file.js';
import { repositoryOf, requireBranchName } from './repository.js';

export interface AgentOrder extends Pick<SubmitOrder<AgentSubmission>, 'confirm' | 'estimate'> {
  file: AgentFile;
  workspace: string;
  options: Options;
  /** Start a job of its own, although the workspace has one that has ended. */
  anew?: boolean;
  /** In place of the job file's. */
  branch?: string | boolean;
  consent?: Consent;
}

export interface AgentSubmission {
  jobId: string;
  /** `revised`: the job goes on, with its note, under the job file as it now is. */
  outcome: 'created' | 'attached' | 'revised';
  warnings: string[];
  /** For a new job, the items of its first phase. */
  listing?: string[];
  branch: string | null;
  options: Options;
  /** The id of the last checkpoint report from before this submission. */
  lastReport: number;
}

/** Needs no services. `home` is where the snapshots will be kept. */
export function requireWorkspace(given: string, home: string): string {
  const workspace = canonical(given);
  const refuse = (why: string): StintError =>
    usageError('bad-workspace', `${workspace} ${why}.`, 'Name another folder with --workspace.');
  if (!existsSync(workspace) || !statSync(workspace).isDirectory()) throw refuse('is not a folder');
  if (markedJob(workspace) !== null) throw refuse("is a batch's output folder");
  if (isWithin(workspace, canonical(home))) throw refuse(`holds Stint's own state (${home})`);
  if (isWithin(canonical(home), workspace)) throw refuse(`is inside Stint's own state (${home})`);
  return workspace;
}

export async function submitAgent(session: Session, order: AgentOrder): Promise<AgentSubmission> {
  requireLimitsOf('agent', order.options);
  const place = { host: session.settings.host, out: order.workspace };
  const drafts: AgentSubmission[] = [];
  const submission = await submitJob(session, place, order, async (tx) => {
    const drafted = await draft(session, tx, order);
    drafts.push(drafted.submission);
    return drafted;
  });
  const [estimated] = order.estimate ? drafts : [];
  const found = submission ?? estimated;
  if (found === undefined) throw new Error('An agent job was not confirmed.');
  return found;
}

/** The job that last worked where this one would. A name that Stint chose may have had a number added. */
async function lastJob(
  { settings: { host } }: Session,
  tx: Db,
  { workspace, file, branch = file.branch }: AgentOrder,
): Promise<Job | undefined> {
  if (branch !== true) return jobAt(tx, host, workspace, branch ? requireBranchName(branch) : null);
  return (await jobsIn(tx, host, workspace)).find((job) => job.branch?.startsWith(defaultBranchOf(file)));
}

function defaultBranchOf({ path, plan }: AgentFile): string {
  return defaultBranch(
    path === '' ? (plan.brief ?? phasesOf(plan)[0]?.brief ?? '') : basename(path).replace(/\.\w+$/, ''),
  );
}

/** For a new job. A branch that a person names is built on if it exists. */
async function newBranch({
  workspace,
  file,
  branch = file.branch,
}: AgentOrder): Promise<{ name: string; state: BranchState; warnings: string[] } | null> {
  if (!branch) return null;
  const { repository, warnings } = await repositoryOf(workspace);
  let name = branch === true ? defaultBranchOf(file) : branch;
  for (let number = 2; branch === true && (await tipOf(repository.top, name)); number++)
    name = `${defaultBranchOf(file)}-${number}`;
  await requireNotCheckedOut(repository.top, name);
  await requireNoNameClash(repository.top, name);
  const exists = (await tipOf(repository.top, name)) !== null;
  return {
    name,
    state: newBranchState(repository, true),
    warnings: exists ? [`The branch ${name} exists, so the work starts from its last commit.`] : warnings,
  };
}

async function draft(session: Session, tx: Db, order: AgentOrder): Promise<Draft<AgentSubmission>> {
  const { file, workspace } = order;
  const found = await lastJob(session, tx, order);
  const last = found && hasWorkspace(KINDS[found.kind]) ? await lockJob(tx, found.id) : undefined;
  const plan = last && (await getAgent(tx, last.id)).plan;
  const isSame = isDeepStrictEqual(plan, file.plan);
  const owner = last === undefined || startsAnew(last, order, plan) ? undefined : last;
  const lastReport = (owner && (await latestCheckpoint(tx, owner.id))?.id) ?? 0;
  const outcome = owner === undefined ? 'created' : isSame ? 'attached' : 'revised';
  if (owner?.runState === 'complete') {
    const submission = {
      jobId: owner.id,
      outcome,
      warnings: [],
      lastReport,
      branch: owner.branch,
      options: owner.options,
    } satisfies AgentSubmission;
    return { submission, job: owner, isNew: false, keyed: [], terms: () => null };
  }
  if (outcome !== 'attached') requireSound(file);
  if (file.plan.index !== undefined)
    await requireKindOf(session, await findJob(session, file.plan.index), hasRecords);
  const listing = owner === undefined ? firstItems(file.plan, workspace) : undefined;
  const { warnings, ...terms } = await termsOf(session, tx, order, owner);
  const branch = owner === undefined ? await newBranch(order) : null;
  warnings.push(...(branch?.warnings ?? []));
  const job =
    owner ??
    (await createJob(session, tx, { ...terms, kind: 'agent', out: workspace, branch: branch?.name }));
  const { model, provider } = terms.options;
  if (owner === undefined || plan === undefined) await insertAgent(tx, job.id, file.plan, branch?.state);
  else if (!isSame || model !== owner.options.model || providerOf({ provider }) !== providerOf(owner.options))
    await revise(tx, owner, plan, file.plan);
  return {
    submission: {
      jobId: job.id,
      outcome,
      warnings,
      listing,
      lastReport,
      branch: job.branch,
      options: terms.options,
    },
    job,
    isNew: owner === undefined,
    keyed: terms.needsKey ? [targetOf(terms.options)] : [],
    terms: () => terms,
  };
}

/** The options in force. A job file that names no model has Anthropic's default, which another provider replaces. */
function agentOptions(
  { file, options: flags }: AgentOrder,
  env: Env,
  owner?: Job,
): Options & { model: string } {
  const options = mergeOptions(owner, { options: flags, jobFile: file }, env);
  const isUnnamed = file.defaultModel && flags.model === undefined && options.model === file.options.model;
  return { ...options, model: (isUnnamed ? undefined : options.model) ?? defaultModel(options, 'agent') };
}

function startsAnew(owner: Job, { file, anew }: AgentOrder, plan: Plan | undefined): boolean {
  if (!anew && isDeepStrictEqual(plan, file.plan)) return false;
  const isSameFile = owner.jobFile?.path === file.path && (!file.isInline || plan?.brief === file.plan.brief);
  if (owner.runState === 'complete' || owner.runState === 'cancelled') return true;
  if (!anew && isSameFile) return false;
  if (owner.runState === 'failed') return true;
  throw usageError(
    'workspace-taken',
    `${owner.branch === null ? `${owner.out} is the workspace` : `${owner.branch} is the branch`} of job ${owner.id} (${owner.jobFile?.path || clip(oneLine(plan?.brief ?? 'defined in a program'), 60)}), which has not ended.`,
    `End it with \`stint cancel ${owner.id}\`, name another folder with --workspace, or work beside it with --branch.`,
  );
}

/** Asked only of a plan that is new, so that a job which is already stored goes on. */
export function requireSound({ plan, unchecked }: AgentFile): void {
  requireFillable(plan);
  if (unchecked || plan.checks.length > 0 || phasesOf(plan).at(-1)?.checks.length) return;
  throw usageError(
    'no-checks',
    `The job has no checks${plan.phases ? ', nor has its last phase' : ''}, so nothing but the agent's word would say when it is done.`,
    "Add one, such as `checks: [{ run: npm test }]`. To take the agent's word, say `checks: none`.",
  );
}

async function termsOf(
  session: Session,
  tx: Db,
  order: AgentOrder,
  owner: Job | undefined,
): Promise<Pick<Job, 'options' | 'jobFile' | 'needsKey'> & { warnings: string[] }> {
  const { file, workspace, options: flags, consent } = order;
  const jobFile = { path: file.path, options: file.options };
  const options = agentOptions(order, session.env, owner);
  const { model } = options;
  const target = targetOf(options);
  if (model === EXTRACTIVE_MODEL)
    throw usageError('bad-options', `The model ${model} cannot use tools.`, 'Name another with --model.');
  const warnings: string[] = [];
  const isSameEndpoint = owner !== undefined && endpointId(targetOf(owner.options)) === endpointId(target);
  const isUnasked = !isSameEndpoint && file.defaultBudget && flags.budget === undefined;
  if (
    isUnasked &&
    options.budget === AGENT_BUDGET &&
    !providerOf(target).isHosted(target.endpoint) &&
    priceOf(options, model) === null
  ) {
    delete options.budget;
    warnings.push(`The price of ${model} is unknown, so the job has no budget. --prices gives it.`);
  }
  requirePrices(options);
  if (owner === undefined || model !== owner.options.model)
    options.defaultWindowTokens = await defaultWindowOf(tx, { ...target, model });
  const { windowTokens } = agentLimitsOf(options);
  requireRoom(file.plan, workspace, windowTokens);
  const unsafe = await beyondSafeLength(tx, { ...target, model }, windowTokens);
  if (unsafe) warnings.push(unsafe);

  const keyed = await needsKey(session, tx, target, isSameEndpoint ? owner : undefined);
  if (!order.estimate)
    await requireConsent(tx, {
      host: session.settings.host,
      folder: workspace,
      options,
      flags,
      plan: file.plan,
      consent,
    });
  return { options, jobFile, needsKey: keyed, warnings };
}

/** The system prompt and the tools that every agent has. */
const LEAST_PREFIX_TOKENS = 1500;

/** What can be told from here. The worker, which also knows the tools and the note, checks again at each stint. */
function requireRoom(plan: Plan, workspace: string, windowTokens: number): void {
  const sizeOf = (path: string): number =>
    statSync(join(workspace, path), { throwIfNoEntry: false })?.size ?? 0;
  const standing = plan.context?.map(sizeOf) ?? [Math.max(sizeOf('AGENTS.md'), sizeOf('CLAUDE.md'))];
  for (const phase of phasesOf(plan)) {
    const rules = estimateTokens([...plan.rules, ...phase.rules].map(textOfRule).join('\n- '));
    const bytes = [...standing, ...phase.context.map(sizeOf)].reduce((sum, size) => sum + size, 0);
    const briefs = estimateTokens((plan.brief ?? '') + phase.brief);
    const tokens = LEAST_PREFIX_TOKENS + briefs + rules + Math.ceil(bytes / BYTES_PER_TOKEN);
    if (tokens + marginOf(windowTokens, rules) <= windowTokens) continue;
    const { code, message, remedy } = windowTooSmall(tokens, windowTokens);
    throw usageError(code, message, remedy);
  }
}

/** The note and the phases that are done carry over. The stint does not, since its prefix has changed. */
async function revise(tx: Db, job: Job, before: Plan, plan: Plan): Promise<void> {
  if (job.runState === 'running' || job.runState === 'waiting' || (await countStints(tx, job.id)) > 0) {
    const isAtWork = !['missing-key', 'missing-code'].includes(job.reason?.code ?? '') && !job.halted;
    const remedy = `Pause it with \`stint pause ${job.id}\`, then run this again.`;
    if (isAtWork)
      throw usageError('job-running', `The job file has changed, and job ${job.id} is running.`, remedy);
  }
  const task = await latestTask(tx, job.id);
  if (task !== undefined) {
    const [was, is] = [before, plan].map((each) => phasesOf(each)[task.phase]);
    if (is === undefined || is.each !== was?.each) {
      throw usageError(
        'phase-changed',
        `Job ${job.id} is in phase ${task.phase + 1}, which the job file no longer has in that form.`,
        `Put the phase back, or cancel the job and run this again to start a new one.`,
      );
    }
    await updateTask(tx, task, { tools: null });
  }
  await endStint(tx, job.id);
  await resetCounters(tx, job.id);
  await forgetCheckRuns(tx, job.id);
  const isNewSetup = plan.setup !== before.setup;
  await updateAgent(tx, job.id, { plan, warned: false, ...(isNewSetup && { prepared: false }) });
}
