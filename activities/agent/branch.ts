/** A job that works on a branch: its worktree exists while it has work to do, and each finished task is a commit. */

import { existsSync } from 'node:fs';
import { commitMessage, trailerOf } from '../../core/agent/commit-message.js';
import { requireNoNameClash, requireNotCheckedOut, runGit, tipOf } from '../../core/environment/git.js';
import { usageError } from '../../core/errors.js';
import type { Task } from '../../db/agent/agents.js';
import { updateAgent } from '../../db/agent/agents.js';
import { branchesOfFleet } from '../../db/agent/fleet.js';
import { noteOf } from '../../db/agent/note.js';
import { snapshotAt } from '../../db/agent/snapshots.js';
import { interruptJob } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { BranchState } from '../../schema/agent/branch.js';

import type { WorkspaceContext } from './context.js';
import { phaseOf, valuesOf } from './context.js';
import { captureAccepted } from './snapshots.js';
import {
  borrow,
  commitWork,
  conflictsWith,
  createWorktree,
  fillText,
  ignoredByGit,
  ignoredChanges,
  listChanges,
  moveWorktree,
  removeWorktree,
  resetShell,
  restoreSnapshot,
  type Worktree,
} from './workspace/index.js';

interface OnBranch {
  name: string;
  state: BranchState;
  worktree: Worktree;
}

function branchOf({ job, agent, workspace }: WorkspaceContext): OnBranch | null {
  const { checkout } = workspace;
  return job.branch && agent.branch && checkout
    ? { name: job.branch, state: agent.branch, worktree: { ...workspace, checkout } }
    : null;
}

async function saveState(
  { job, agent }: WorkspaceContext,
  tx: Db,
  change: Partial<BranchState>,
): Promise<void> {
  if (agent.branch !== null) await updateAgent(tx, job.id, { branch: Object.assign(agent.branch, change) });
}

/** Makes the worktree, or makes it again from the ledger. Nothing is recorded until it is whole. */
export async function ensureWorktree(context: WorkspaceContext): Promise<void> {
  const branch = branchOf(context);
  if (branch === null || branch.state.hasWorktree) return;
  const { job, agent, save } = context;
  const { name, state, worktree } = branch;
  const found = await tipOf(state.top, name);
  const tip = found !== null && (await isUnrecorded(context, branch, found)) ? null : found;
  const hasBegun = agent.snapshot !== '';
  if (tip !== null && !hasBegun && !state.mayExist)
    throw usageError(
      'branch-exists',
      `The branch ${name} exists already.`,
      'Delete or rename it, and try again.',
    );

  if (found === null) await requireNoNameClash(state.top, name);

  const start = hasBegun ? state.commit : (tip ?? state.commit);
  await createWorktree(worktree, name, start);
  const borrowed = await borrow(worktree, agent.plan.setup !== undefined);
  worktree.checkout.borrowed = borrowed;
  if (hasBegun) await restoreSnapshot(worktree, agent.snapshot);
  const hasMoved = tip !== null && tip !== start;
  const theirs = !hasMoved
    ? []
    : await moveWorktree(worktree, name, start, tip).catch((cause: unknown) => {
        const remedy = `Keep your commits under another name, move it back with \`git branch -f ${name} ${start.slice(0, 12)}\`, and resume the job.`;
        throw usageError(
          'branch-moved',
          `${name} has new commits that change the same files as the agent's unfinished work.`,
          remedy,
          cause,
        );
      });
  const saveAccepted = hasMoved ? await captureAccepted(context) : undefined;
  await save(async (tx) => {
    await saveAccepted?.(tx);
    await saveState(context, tx, {
      hasWorktree: true,
      borrowed,
      commit: tip ?? start,
      files: [...new Set([...state.files, ...theirs])],
      ...(!hasBegun && { base: start }),
    });
    await updateAgent(tx, job.id, { prepared: false });
    agent.prepared = false;
  });
}

/** Whether the tip is this job's own commit, which a crash kept out of the ledger. */
async function isUnrecorded({ job }: WorkspaceContext, { state }: OnBranch, tip: string): Promise<boolean> {
  if (tip === state.commit) return false;
  const [parent, ...message] = (
    await runGit(state.top, ['log', '-1', '--no-show-signature', '--format=%P%n%B', tip])
  ).split('\n');
  return parent === state.commit && message.includes(trailerOf(job.id));
}

/** Files that the agent has written with its own tools, and that the checks may need, but the branch would lack. */
export async function uncommittableFiles(context: WorkspaceContext): Promise<string[]> {
  const { db, job, agent } = context;
  const { worktree } = branchOf(context) ?? {};
  if (worktree === undefined) return [];
  return ignoredByGit(worktree, await listChanges(worktree, await snapshotAt(db, job.id, 0), agent.snapshot));
}

/**
 * Commits a task whose checks pass, and returns the function that records it. Null if a person has moved the branch:
 * the worktree is then made again with their commits, and the checks run on the whole.
 */
export async function commitTask(
  context: WorkspaceContext & { task: Task },
  summary: string,
  checks: { name: string }[],
): Promise<((tx: Db) => Promise<void>) | null> {
  const branch = branchOf(context);
  if (branch === null) return async () => {};
  const { db, job, agent, task, save } = context;
  const { name, state, worktree } = branch;
  const tip = await tipOf(state.top, name);
  if (tip !== null && tip !== state.commit && !(await isUnrecorded(context, branch, tip))) {
    await save(async (tx) => {
      await saveState(context, tx, { hasWorktree: false, mayExist: true });
      await interruptJob(tx, job.id, {});
    });
    return null;
  }
  await requireNotCheckedOut(state.top, name);
  const entries = (await noteOf(db, task)).filter(({ turn }) => turn > task.fromTurn || task.number === 1);
  const { commit, files } = await commitWork(worktree, {
    branch: name,
    parent: state.commit,
    tip,
    changes: [
      ...(await listChanges(worktree, await snapshotAt(db, job.id, 0), agent.snapshot)),
      ...(await ignoredChanges(worktree, 0, agent.turns + 1)),
    ],
    committed: state.files,
    message: (changed) =>
      commitMessage({
        jobId: job.id,
        asked:
          task.request ??
          fillText(phaseOf(agent.plan, task).brief || (agent.plan.brief ?? ''), valuesOf(agent.plan, task)),
        summary,
        files: changed,
        checks: checks.map((check) => check.name),
        failedAtFirst: task.failedAtFirst ?? [],
        entries,
      }),
  });
  return (tx) => saveState(context, tx, { commit, files: [...new Set([...state.files, ...files])] });
}

/** Once a job has ended. Its snapshots keep any work that was not committed, so it can still be resumed. */
export async function cleanUpWorktree(context: WorkspaceContext): Promise<void> {
  const { db, job, save } = context;
  const branch = branchOf(context);
  if (branch === null || job.halted || !['complete', 'cancelled', 'failed'].includes(job.runState)) return;
  const { state, worktree } = branch;
  if (state.hasWorktree) {
    // An edit that a person has made in the worktree is in no snapshot.
    if (
      existsSync(worktree.root) &&
      context.agent.snapshot !== '' &&
      (await listChanges(worktree, context.agent.snapshot)).length > 0
    )
      return;
    // Each agent's commit is recorded before this, so of two that end together at least one sees the other.
    const siblings = job.parentId === null ? [] : await branchesOfFleet(db, job.parentId);
    const rivals = siblings.filter(
      (other) => other.id !== job.id && other.files.some((path) => state.files.includes(path)),
    );
    const clashes = await conflictsWith(
      worktree,
      state.commit,
      rivals.map(({ commit }) => commit),
    );
    const conflicts = rivals.filter((_, at) => clashes[at]).map(({ commit }) => commit);
    await save((tx) => saveState(context, tx, { hasWorktree: false, conflicts }));
  }
  await removeWorktree(worktree);
  await resetShell(worktree);
}
