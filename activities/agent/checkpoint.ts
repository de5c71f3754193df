/** An agent's checkpoint: the disk must equal the last snapshot, except for changes made by an interrupted step. */
import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { phasesOf } from '../../core/agent/plan.js';
import { StintError, serviceError, usageError } from '../../core/errors.js';
import { type Agent, getAgent, latestTask, updateAgent } from '../../db/agent/agents.js';
import { insertCheckpoint } from '../../db/jobs/checkpoints.js';
import { getJob, inEpoch, interruptJob, jobAt, lockJob, updateJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Discrepancy, Trigger } from '../../schema/jobs/status.js';
import type { Services } from '../services.js';
import { cleanUpWorktree, ensureWorktree } from './branch.js';
import { type WorkspaceContext, workspaceOf, workspaceStep } from './context.js';
import { checkToolTurn } from './last-tool-turn.js';
import { recoverStep } from './recovery.js';
import { captureSnapshot } from './snapshots.js';
import {
  closeTools,
  type Folders,
  keepIgnored,
  listChanges,
  listIgnored,
  listTools,
  requireSandbox,
  runSetup,
  shape,
  type ToolDefinition,
  unmatchedRules,
} from './workspace/index.js';

const MOST_DISCREPANCIES = 50;
const VERIFY_TIMEOUT_MS = 60_000;

async function compare(folders: Folders, { snapshot, turns, branch }: Agent): Promise<Discrepancy[]> {
  if (branch?.hasWorktree === false) return [];
  const at = `at turn ${turns}`;
  if (!existsSync(folders.root)) {
    return [
      {
        file: '.',
        record: null,
        problem: 'the workspace has gone',
        claimed: `there ${at}`,
        found: 'nothing',
      },
    ];
  }
  return (await listChanges(folders, snapshot)).slice(0, MOST_DISCREPANCIES).map(({ path, kind }) => ({
    file: path,
    record: null,
    problem: `${kind}, but not by the agent`,
    claimed: kind === 'added' ? `no such file ${at}` : `the file as it was ${at}`,
    found: { added: 'a file', changed: 'other contents', removed: 'no such file' }[kind],
  }));
}

async function record(tx: Db, agent: Agent, trigger: Trigger, discrepancies: Discrepancy[]): Promise<number> {
  const { jobId, turns } = agent;
  const findings = { trigger, turn: turns, cursor: 0, total: 0, lastLine: null, tornBytes: 0, discrepancies };
  const report = await insertCheckpoint(tx, jobId, findings);
  if (report.ok) return report.id;
  const { halted, runState, host, out, branch } = await lockJob(tx, jobId);
  // A job that has ended, or been followed by another, no longer owns the workspace, so `verify` does not halt it.
  const isOver =
    runState === 'complete' || runState === 'cancelled' || (await jobAt(tx, host, out, branch))?.id !== jobId;
  if (!halted && !(isOver && trigger === 'verify')) await interruptJob(tx, jobId, { halted: true });
  return report.id;
}

/** Call before any write, so that no snapshot includes an outside change. False if the job has halted. */
export async function isUntouched(
  { workspace, agent, save }: WorkspaceContext,
  trigger: Trigger = 'periodic',
): Promise<boolean> {
  const discrepancies = await compare(workspace, agent);
  if (discrepancies.length > 0 || trigger === 'final')
    await save((tx) => record(tx, agent, trigger, discrepancies));
  return discrepancies.length === 0;
}

/** The checkpoint that must pass in each epoch before any call or tool. */
export const checkWorkspace = workspaceStep('upkeep', async (context) => {
  const { db, job, agent, workspace, save } = context;
  await ensureWorktree(context);
  await recoverStep(context);
  let discrepancies = await checkToolTurn(context);
  if (agent.snapshot !== '') discrepancies.push(...(await compare(workspace, agent)));
  if (discrepancies.length === 0 && !agent.prepared) {
    await prepare(context);
    discrepancies = await compare(workspace, agent);
  } else if (discrepancies.length === 0 && !(await latestTask(db, job.id))?.tools) {
    // Changing the job file clears the task's stored tools.
    await requireTools(context);
  }
  await save(async (tx) => {
    await record(tx, agent, job.checkedEpoch === 0 ? 'start' : 'resume', discrepancies);
    await updateJob(tx, job.id, { checkedEpoch: job.epoch }, inEpoch(job.epoch));
  });
});

/** Checks the sandbox and tools and runs `setup:`, so that problems with the machine show before any paid call. */
async function prepare(context: WorkspaceContext): Promise<void> {
  const { job, agent, workspace, signal, save } = context;
  const { plan } = agent;
  const phases = phasesOf(plan);
  const hasShell = phases.some(({ tools = plan.tools }) => tools?.includes('shell') ?? true);
  const hasCommands = [plan, ...phases].some(({ checks }) => checks.some((check) => 'run' in check));
  if (hasShell || hasCommands || plan.setup !== undefined) await requireSandbox(workspace);

  if (plan.setup !== undefined) {
    // Before the first snapshot there is nothing to compare with, so a person may edit files to fix a failed setup.
    const hasSnapshot = agent.snapshot !== '';
    if (hasSnapshot) await save((tx) => updateAgent(tx, job.id, { writing: true }));
    const outcome = await runSetup(workspace, plan.setup, signal);
    if (outcome.failure !== null) {
      const remedy = 'Correct it, then run the job again. sandbox.network: setup lets it reach the network.';
      throw usageError(
        'setup-failed',
        `The setup command failed.\n${shape(outcome, { limit: 1500 })}`,
        remedy,
      );
    }
  }
  await requireTools(context);
  await listIgnored(workspace);
  await keepIgnored(workspace);
  const saveSnapshot = await captureSnapshot(context, 'setup');
  await save(async (tx) => {
    await saveSnapshot(tx);
    await updateAgent(tx, job.id, { prepared: true, baseline: agent.baseline || agent.snapshot });
  });
}

/** Every phase's tools must exist, and so must those that rules name: a misspelt rule would enforce nothing. */
async function requireTools({ agent: { plan }, workspace }: WorkspaceContext): Promise<void> {
  const phases = phasesOf(plan);
  const all: ToolDefinition[] = [];
  for (const { tools = plan.tools } of phases) all.push(...(await listTools(workspace, tools)));
  const rules = [plan, ...phases].flatMap((each) => each.rules);
  const unmatched = unmatchedRules(rules, all);
  if (unmatched.length === 0) return;
  const names = [...new Set(all.map(({ name }) => name))].join(', ') || 'none';
  const remedy = `Correct or remove the rule, then run the job again. The job's tools: ${names}.`;
  throw usageError('idle-rule', unmatched.join('\n'), remedy);
}

/** After a job stops, ends its processes and snapshots any changes that are not yet recorded. */
export const settleWorkspace = workspaceStep('upkeep', async (context) => {
  const { job, workspace, save } = context;
  await closeTools(workspace);
  // The job must still stop. Its next checkpoint hits the same error and reports it.
  await recoverStep(context)
    .then(() => cleanUpWorktree(context))
    .catch((error: unknown) => {
      if (!(error instanceof StintError)) throw error;
    });
  await save((tx) => updateJob(tx, job.id, { settled: true }, inEpoch(job.epoch)));
});

/** Runs beside the job, so a comparison counts only if nothing was writing from its start to its end. */
export async function verifyWorkspace(services: Services, jobId: string): Promise<number> {
  const { ledger } = services;
  for (const giveUpAt = Date.now() + VERIFY_TIMEOUT_MS; Date.now() < giveUpAt; await setTimeout(20)) {
    const agent = await getAgent(ledger.db, jobId);
    if (agent.writing || agent.rewrite !== null) continue;
    const workspace = workspaceOf(services, await getJob(ledger.db, jobId), agent);
    const discrepancies = agent.snapshot === '' ? [] : await compare(workspace, agent);
    const id = await ledger.transaction(async (tx) => {
      await lockJob(tx, jobId);
      const now = await getAgent(tx, jobId);
      const isSame = !now.writing && now.rewrite === null && now.snapshot === agent.snapshot;
      // A change that was made and undone meanwhile leaves the same snapshot, but has taken time.
      const stands = discrepancies.length === 0 || (isSame && now.milliseconds === agent.milliseconds);
      return stands ? record(tx, agent, 'verify', discrepancies) : null;
    });
    if (id !== null) return id;
  }
  throw serviceError(
    'workspace-busy',
    'a tool has been writing to the workspace for a minute',
    'Pause the job first.',
  );
}
