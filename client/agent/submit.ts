import { randomBytes } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { phasesOf, textOfRule } from '../../core/agent/plan.js';
import { marginOf, windowTooSmall } from '../../core/agent/window-size.js';
import { isWithin } from '../../core/environment/paths.js';
import { type StintError, usageError } from '../../core/errors.js';
import { agentLimitsOf } from '../../core/jobs/limits.js';
import { priceOf } from '../../core/prices.js';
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
import { insertJob, interruptJob, type Job, jobAt, lockFolder, lockJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/connection.js';
import { countStints } from '../../db/workers/leases.js';
import { anyWorkerHasKey } from '../../db/workers/workers.js';
import type { Plan } from '../../schema/agent/job-file.js';
import { type Access, ANTHROPIC_ENDPOINT, EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import { hasKeyFor, needsKey } from '../batch/brief.js';
import { type Consent, requireConsent } from '../jobs/consent.js';
import { canonical, markedJob } from '../jobs/folders.js';
import { requireLimitsOf, requirePrices } from '../jobs/limits.js';
import { mergeOptions } from '../jobs/options.js';
import { beyondSafeLength } from '../probe/result.js';
import type { Session } from '../session.js';
import { firstItems, requireFillable } from './items.js';
import type { AgentFile } from './job-file.js';

export interface AgentOrder {
  file: AgentFile;
  workspace: string;
  options: Options;
  /** Start a job of its own, although the workspace has one that has ended. */
  anew?: boolean;
  consent?: Consent;
}

interface AgentSubmission {
  jobId: string;
  /** `revised`: the job goes on, with its note, under the job file as it now is. */
  outcome: 'created' | 'attached' | 'revised';
  warnings: string[];
  /** For a new job, the items of its first phase. */
  listing?: string[];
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
  const { ledger, settings } = session;
  requireLimitsOf('agent', order.options);
  const submission = await ledger.transaction(async (tx) => {
    await lockFolder(tx, settings.host, order.workspace);
    const found = await jobAt(tx, settings.host, order.workspace);
    const owner = found?.kind === 'agent' ? await lockJob(tx, found.id) : undefined;
    const plan = owner && (await getAgent(tx, owner.id)).plan;
    const isSame = isDeepStrictEqual(plan, order.file.plan);
    if (owner === undefined || plan === undefined || startsAnew(owner, order, isSame))
      return create(session, tx, order);

    const lastReport = (await latestCheckpoint(tx, owner.id))?.id ?? 0;
    const outcome = isSame ? ('attached' as const) : ('revised' as const);
    if (owner.runState === 'complete') return { jobId: owner.id, outcome, warnings: [], lastReport };
    if (!isSame) requireSound(order.file);
    const { warnings, ...terms } = await termsOf(session, tx, order, owner);
    const isOtherModel = terms.options.model !== owner.options.model;
    if (!isSame || isOtherModel) await revise(tx, owner, plan, order.file.plan);
    await interruptJob(tx, owner.id, { ...terms, runState: 'running', reason: null, halted: false });
    return { jobId: owner.id, outcome, warnings, lastReport };
  });
  await session.wake(submission.jobId);
  return submission;
}

function startsAnew(owner: Job, { file, anew }: AgentOrder, isSame: boolean): boolean {
  if (!anew && isSame) return false;
  const isSameFile = owner.jobFile?.path === file.path;
  if (owner.runState === 'complete' || owner.runState === 'cancelled') return true;
  if (!anew && isSameFile) return false;
  if (owner.runState === 'failed') return true;
  throw usageError(
    'workspace-taken',
    `${owner.out} is the workspace of job ${owner.id} (${owner.jobFile?.path || 'defined in a program'}), which has not ended.`,
    `End it with \`stint cancel ${owner.id}\`, or name another folder with --workspace.`,
  );
}

async function create(session: Session, tx: Db, order: AgentOrder): Promise<AgentSubmission> {
  requireSound(order.file);
  const listing = firstItems(order.file.plan, order.workspace);
  const { warnings, ...terms } = await termsOf(session, tx, order, undefined);
  const place = { id: randomBytes(6).toString('hex'), out: order.workspace, host: session.settings.host };
  await insertJob(tx, { ...place, ...terms, kind: 'agent', runState: 'running' });
  await insertAgent(tx, place.id, order.file.plan);
  return { jobId: place.id, outcome: 'created', warnings, listing, lastReport: 0 };
}

/** Asked only of a plan that is new, so that a job which is already stored goes on. */
function requireSound({ plan, unchecked }: AgentFile): void {
  requireFillable(plan);
  if (unchecked || plan.checks.length > 0 || phasesOf(plan).at(-1)?.checks.length) return;
  throw usageError(
    'no-checks',
    `The job has no checks${plan.phases ? ', nor has its last phase' : ''}, so nothing but the agent's word would say when it is done.`,
    "Add one, such as `checks: [{ run: npm test }]`. To take the agent's word, say `checks: none`.",
  );
}

async function termsOf(
  { access, settings }: Session,
  tx: Db,
  { file, workspace, options: flags, consent }: AgentOrder,
  owner: Job | undefined,
): Promise<Pick<Job, 'options' | 'jobFile' | 'needsKey'> & { warnings: string[] }> {
  const jobFile = { path: file.path, options: file.options };
  const options = mergeOptions(owner, { options: flags, jobFile }, access);
  const { model = '', endpoint = ANTHROPIC_ENDPOINT } = options;
  if (model === EXTRACTIVE_MODEL)
    throw usageError('bad-options', `The model ${model} cannot use tools.`, 'Name another with --model.');
  const warnings: string[] = [];
  const isUnasked = owner === undefined && file.defaultBudget && flags.budget === undefined;
  if (isUnasked && endpoint !== ANTHROPIC_ENDPOINT && priceOf(model, options.prices) === null) {
    delete options.budget;
    warnings.push(`The price of ${model} is unknown, so the job has no budget. --prices gives it.`);
  }
  requirePrices(options);
  const { windowTokens } = agentLimitsOf(options);
  requireRoom(file.plan, workspace, windowTokens);
  const unsafe = await beyondSafeLength(tx, { model, endpoint }, windowTokens);
  if (unsafe) warnings.push(unsafe);

  const isHeld = hasKeyFor(access, endpoint) || (await anyWorkerHasKey(tx, endpoint));
  const keyed = needsKey(access, endpoint) || (owner?.needsKey ?? isHeld);
  if (keyed && !isHeld) throw noKey({ endpoint, key: null });
  await requireConsent(tx, {
    host: settings.host,
    folder: workspace,
    options,
    flags,
    plan: file.plan,
    consent,
  });
  return { options, jobFile, needsKey: keyed, warnings };
}

export function noKey({ endpoint }: Access): StintError {
  const remedy =
    'Set ANTHROPIC_API_KEY. For a local server with the Messages API, set ANTHROPIC_BASE_URL and --model.';
  return usageError('no-key', `There is no API key for ${endpoint}.`, remedy);
}

/** The system prompt and the tools that every agent has. */
const LEAST_PREFIX_TOKENS = 1500;

/** What can be told from here. The worker, which also knows the tools and the note, checks again at each stint. */
function requireRoom(plan: Plan, workspace: string, windowTokens: number): void {
  const sizeOf = (path: string): number =>
    statSync(join(workspace, path), { throwIfNoEntry: false })?.size ?? 0;
  const standing = plan.context?.map(sizeOf) ?? [sizeOf('AGENTS.md') || sizeOf('CLAUDE.md')];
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
