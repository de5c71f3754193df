/** The context that each step on the workspace's host runs in. */

import { delimiter, isAbsolute, join, normalize, relative } from 'node:path';
import { phasesOf } from '../../core/agent/plan.js';
import { installed } from '../../core/environment/installation.js';
import type { Settings } from '../../core/environment/settings.js';
import { settingsVariables } from '../../core/environment/settings.js';
import { pickVariables } from '../../core/environment/variables.js';
import { StintError } from '../../core/errors.js';
import { isGoing } from '../../core/jobs/state.js';
import { type Agent, getAgent, type Task } from '../../db/agent/agents.js';
import { snapshotAt } from '../../db/agent/snapshots.js';
import { type Job, lockJob } from '../../db/jobs/jobs.js';
import { holdsLease, renewLease } from '../../db/jobs/leases.js';
import type { Db, Ledger } from '../../db/postgres/query.js';
import type { Phase, Plan } from '../../schema/agent/job-file.js';
import type { Item } from '../../schema/agent/rules.js';
import type { McpServer } from '../../schema/agent/tools.js';
import type { AgentAction } from '../../schema/temporal/agent.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import type { HeldLease } from '../calls/leases.js';
import type { Services } from '../services.js';
import { ASK, actionAfter } from './next-action.js';
import { pauseForPerson } from './stops.js';
import {
  effectOf,
  escapeGlob,
  INSTRUCTION_FILES,
  type Policy,
  realPathOf,
  type ToolDefinition,
  type Workspace,
} from './workspace/index.js';

const TAKEN_OVER = 'The step has been taken over.';

export interface WorkspaceContext {
  db: Db;
  job: Job;
  /** Its `snapshot` is kept current as the step saves. */
  agent: Agent;
  workspace: Workspace;
  /** The workspace before the first turn, for a job with several phases that has begun. */
  origin: string | null;
  /** Aborted when the lease is lost, which ends the step's processes. */
  signal: AbortSignal;
  /** One transaction, with the job locked. Throws unless the step still holds its lease. */
  save<T>(work: (tx: Db) => Promise<T>): Promise<T>;
}

export function stateOf({ home }: Pick<Services, 'home'>, jobId: string): string {
  return join(home, 'agents', jobId);
}

/** `stint mcp` in a process of its own, since workers may not import the client. */
function indexServer(settings: Settings, job: string): McpServer {
  return {
    command: process.execPath,
    args: [installed('dist/cli/main.js'), 'mcp', '--job', job],
    env: { ...settingsVariables(settings), ...pickVariables(process.env, ['STINT_HOME', 'STINT_CACHE']) },
    passEnv: [],
    writes: [],
    effects: { search: 'read-only', show: 'read-only', jobs: 'read-only' },
    timeout: 600,
  };
}

export function workspaceOf(
  services: Pick<Services, 'home' | 'custom'> & Partial<Pick<Services, 'settings'>>,
  job: Pick<Job, 'id' | 'out' | 'options'>,
  { plan, branch }: Pick<Agent, 'plan' | 'branch'>,
): Workspace {
  const state = stateOf(services, job.id);
  const checkout = branch ? { ...branch, worktree: join(realPathOf(state), 'worktree') } : undefined;
  const PATH = [job.options.path, process.env.PATH].filter(Boolean).join(delimiter);
  const { sandbox, mcp, snapshots, secrets = [], context = [] } = plan;
  // A file that the job file names by its exact path is not treated as secret.
  const named = [
    ...context,
    ...phasesOf(plan).flatMap(({ context, each = [] }) => context.concat(each)),
    ...sandbox.read,
    ...sandbox.write,
  ];
  return {
    root: checkout ? join(checkout.worktree, relative(checkout.top, job.out)) : job.out,
    state,
    checkout,
    snapshots,
    secrets: [...secrets, ...named.map((path) => `!/${escapeGlob(normalize(path))}`)],
    sandbox,
    mcp:
      plan.index === undefined || !services.settings
        ? mcp
        : { ...mcp, index: indexServer(services.settings, plan.index) },
    env: { ...process.env, PATH },
    custom: services.custom,
  };
}

export async function saveUnder<T>(
  ledger: Ledger,
  lease: { id: number; jobId: string },
  work: (tx: Db) => Promise<T>,
): Promise<T> {
  return ledger.transaction(async (tx) => {
    await lockJob(tx, lease.jobId);
    if (!(await holdsLease(tx, lease.id))) throw new Error(TAKEN_OVER);
    return work(tx);
  });
}

/**
 * Wraps a step as an activity. A running step finishes and saves its result even if the job is interrupted, so that
 * pausing never leaves an outcome unknown.
 */
export function workspaceStep(
  purpose: 'work' | 'upkeep',
  step: (context: WorkspaceContext) => Promise<void>,
): (services: Services, order: JobEpoch) => Promise<AgentAction> {
  return async (services, { jobId, epoch }) => {
    const started = performance.now();
    const ran = await services.leases.hold({ jobId, epoch, purpose }, (lease) =>
      runStep(services, lease, step),
    );
    return ran !== null && purpose === 'work'
      ? actionAfter(services.ledger, { jobId, epoch }, performance.now() - started)
      : ASK;
  };
}

async function runStep(
  services: Services,
  { id, job, lost }: HeldLease,
  step: (context: WorkspaceContext) => Promise<void>,
): Promise<void> {
  const { db } = services.ledger;
  async function requireLease(): Promise<void> {
    try {
      if (!(await renewLease(db, id))) throw new Error(TAKEN_OVER);
    } catch (error) {
      lost.abort(error);
      throw error;
    }
  }
  const save: WorkspaceContext['save'] = (work) => saveUnder(services.ledger, { id, jobId: job.id }, work);
  try {
    const agent = await getAgent(db, job.id);
    const workspace = { ...workspaceOf(services, job, agent), requireLease };
    const hasOrigin = phasesOf(agent.plan).length > 1 && agent.snapshot !== '';
    const origin = hasOrigin ? await snapshotAt(db, job.id, 0) : null;
    await step({ db, job, agent, workspace, origin, signal: lost.signal, save });
  } catch (error) {
    // A StintError needs a person to fix it, so the job pauses instead of retrying.
    if (!(error instanceof StintError)) throw error;
    const { code, message, remedy } = error;
    await save((tx) => pauseForPerson(tx, job.id, { code, message, remedy }));
    if (!isGoing(job)) throw error;
  }
}

export function phaseOf(plan: Plan, task: Pick<Task, 'phase'>): Phase {
  const phase = phasesOf(plan)[task.phase];
  if (phase === undefined) throw new Error('The job has a task for a phase that it lacks.');
  return phase;
}

/** What `{{ item.field }}` stands for: the fields of the task's item, and in a fleet the values of the agent's row. */
export function valuesOf({ rowValues }: Plan, { values }: Pick<Task, 'values'>): Item | undefined {
  return rowValues === undefined ? (values ?? undefined) : { ...values, ...rowValues };
}

export function isLastTask(plan: Plan, task: Task): boolean {
  return task.phase === phasesOf(plan).length - 1 && task.item >= task.items;
}

/** A phase whose list is empty has nothing for its own checks to look at. */
export function checksOfTask(plan: Plan, task: Task): Phase['checks'] {
  const phase = phaseOf(plan, task);
  return phase.each !== undefined && task.item === 0 ? [] : phase.checks;
}

/** Includes the job's and later phases' checks, so that no phase can change the files that they depend on. */
export function policyOf({ job, agent: { plan }, origin, workspace }: WorkspaceContext, task: Task): Policy {
  const phase = phaseOf(plan, task);
  const jobFile = relative(job.out, job.jobFile?.path || '/');
  const isInside = !jobFile.startsWith('../') && jobFile !== '..' && !isAbsolute(jobFile);
  // A context file named by an item is probably the file to edit, so it is not protected.
  const context = [...(plan.context ?? INSTRUCTION_FILES), ...phase.context].filter(
    (path) => !path.includes('{{'),
  );
  const later = phasesOf(plan).flatMap(({ checks }, at) => (at > task.phase ? checks : []));
  const { notify } = job.options;
  // A tool's effect comes from the current job file, not from what was stored when the phase began.
  const tools = ((task.tools ?? []) as ToolDefinition[]).map((tool) =>
    tool.mcp ? { ...tool, effect: effectOf(workspace.mcp[tool.mcp.server], tool.mcp.tool) } : tool,
  );
  return {
    tools,
    rules: [...plan.rules, ...phase.rules],
    checks: [...checksOfTask(plan, task), ...plan.checks],
    baseline: task.baseline,
    item: valuesOf(plan, task),
    protect: [...(isInside ? [jobFile] : []), ...(phase.each === undefined ? [] : [phase.each]), ...context],
    later: origin === null ? undefined : { checks: later, origin },
    notify: notify !== undefined && 'run' in notify ? notify.run : undefined,
  };
}
