/** Operations on the workspace: accept, restore, revert, show changes and remove snapshots. */

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  getAgent,
  latestTask,
  resetCounters,
  revertTasks,
  updateAgent,
  updateTask,
} from '../../db/agent/agents.js';
import { revertEntries } from '../../db/agent/note.js';
import { snapshotAt } from '../../db/agent/snapshots.js';
import { endStint, makeLastTurn } from '../../db/agent/stints.js';
import { markOutcomesUnknownAfter, putOutput } from '../../db/agent/tool-calls.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Services } from '../services.js';
import { attributedChanges } from './authorship.js';
import { ensureWorktree } from './branch.js';
import { type WorkspaceContext, workspaceOf, workspaceStep } from './context.js';
import { recordToolTurn } from './last-tool-turn.js';
import { recoverStep } from './recovery.js';
import { captureAccepted, captureSnapshot } from './snapshots.js';
import {
  exactPatchFrom,
  ignoredChanges,
  patchBetween,
  removeTree,
  restoreSnapshot,
  revertIgnored,
} from './workspace/index.js';

/** The request stays in the ledger until its last transaction, so a crash on the way rolls forward. */
export const rewriteWorkspace = workspaceStep('upkeep', async (context) => {
  const { db, job, agent, workspace, save } = context;
  const { rewrite } = agent;
  if (rewrite === null) return;
  // A worktree that has been deleted is made again.
  if (agent.branch !== null && !existsSync(join(workspace.checkout?.worktree ?? '', '.git')))
    agent.branch.hasWorktree = false;
  await ensureWorktree(context);
  await mkdir(workspace.root, { recursive: true });
  await recoverStep(context);
  await recordToolTurn(context);
  if (rewrite.kind === 'accept') return accept(context);

  const target = rewrite.kind === 'revert' ? await snapshotAt(db, job.id, rewrite.turn) : agent.snapshot;
  // Saved first and only once: after a crash the disk may already be half restored.
  if (agent.undone === null) {
    const undone = join(workspace.state, 'undone', `${job.epoch}.patch`);
    await mkdir(join(undone, '..'), { recursive: true });
    await writeFile(undone, await exactPatchFrom(workspace, target));
    await save((tx) => updateAgent(tx, job.id, { undone }));
  }
  await restoreSnapshot(workspace, target);
  if (rewrite.kind !== 'revert') return save((tx) => updateAgent(tx, job.id, { rewrite: null }));

  await revertIgnored(workspace, rewrite.turn, agent.turns + 1);
  const saveSnapshot = await captureSnapshot(context, 'revert');
  await save(async (tx) => {
    await saveSnapshot(tx);
    await revertTasks(tx, job.id, rewrite.turn);
    await markOutcomesUnknownAfter(tx, job.id, rewrite.turn);
    await revertEntries(tx, job.id, rewrite.turn);
    await endStint(tx, job.id);
    await resetCounters(tx, job.id);
    // A person's accepted change to a check's files may be among what was undone.
    const task = await latestTask(tx, job.id);
    if (task !== undefined) await updateTask(tx, task, { baseline: target });
    await updateAgent(tx, job.id, { rewrite: null, baseline: target });
  });
});

/** The stint ends, since the files that it has read may have changed, but first makes the calls that were paid for. */
async function accept(context: WorkspaceContext): Promise<void> {
  const { job, agent, save } = context;
  const saveAccepted = await captureAccepted(context);
  await save(async (tx) => {
    await saveAccepted(tx);
    if (!(await makeLastTurn(tx, job.id, agent))) await endStint(tx, job.id);
    await updateAgent(tx, job.id, { rewrite: null });
  });
}

export async function compareTurns(
  services: Services,
  jobId: string,
  from: number,
  to: number,
): Promise<string> {
  const { db } = services.ledger;
  const workspace = workspaceOf(services, await getJob(db, jobId), await getAgent(db, jobId));
  const { before, after, changes, personsOnly } = await attributedChanges(db, jobId, workspace, { from, to });
  const [ignored, patch] = await Promise.all([
    ignoredChanges(workspace, from, to),
    patchBetween(workspace, before, after, personsOnly),
  ]);
  const uncovered = ignored.filter(({ path }) => !changes.some((change) => change.path === path));
  const files = [...changes, ...uncovered.map((change) => ({ ...change, by: 'agent' }))];
  const handle = `changes-${randomUUID()}`;
  await putOutput(db, jobId, handle, JSON.stringify({ files, patch }));
  return handle;
}

/** Removes all that is kept for the job beside its workspace, and nothing of the workspace. */
export async function removeSnapshots(services: Services, jobId: string): Promise<void> {
  const { db } = services.ledger;
  const { state } = workspaceOf(services, await getJob(db, jobId), await getAgent(db, jobId));
  await removeTree(state);
}
