/** Keeps the ledger's snapshot in step with the workspace. */

import { latestTask, updateAgent, updateTask } from '../../db/agent/agents.js';
import { type EntryRow, unverifyEntries, verifiedEntries } from '../../db/agent/note.js';
import { type NewSnapshot, recordSnapshot } from '../../db/agent/snapshots.js';
import { markProgress } from '../../db/agent/stints.js';
import type { Db } from '../../db/postgres/query.js';
import type { FileChange } from '../../schema/agent/status.js';
import type { WorkspaceContext } from './context.js';
import { type Folders, hashFile, keepIgnored, listChanges, takeSnapshot } from './workspace/index.js';

/**
 * Snapshots the workspace, and returns a function that records the snapshot in the step's transaction. Until then
 * `writing` stays set, so a crash in between leaves changes that are known to be the agent's.
 */
export async function captureSnapshot(
  context: WorkspaceContext,
  cause: NewSnapshot['cause'],
): Promise<(tx: Db, accepted?: FileChange[]) => Promise<void>> {
  const { db, job, agent, workspace } = context;
  if (cause === 'tool' || cause === 'check') await keepIgnored(workspace, agent.turns);
  const snapshot = await takeSnapshot(workspace);
  const changed = snapshot !== agent.snapshot;
  const stale = await staleEntries(workspace, await verifiedEntries(db, job.id), changed);
  agent.snapshot = snapshot;
  // An accept or revert is recorded under the next turn, so that the last turn's own snapshot can still be found.
  const turn = agent.turns + (cause === 'accept' || cause === 'revert' ? 1 : 0);

  return async (tx, accepted) => {
    await unverifyEntries(tx, job.id, stale);
    if (!changed) return updateAgent(tx, job.id, { writing: false });
    const isNew = await recordSnapshot(tx, { jobId: job.id, turn, snapshot, cause, accepted });
    if (isNew && cause === 'tool') await markProgress(tx, job.id);
  };
}

/** Verified entries whose evidence is out of date. Quoted files are hashed, since snapshots omit ignored files. */
export async function staleEntries(
  folders: Folders,
  verified: EntryRow[],
  changed: boolean,
): Promise<number[]> {
  const hashes = new Map<string, string | null>();
  const stale: number[] = [];
  for (const { number, evidence } of verified) {
    if (evidence !== null && 'file' in evidence) {
      if (!hashes.has(evidence.file)) hashes.set(evidence.file, await hashFile(folders, evidence.file));
      if (hashes.get(evidence.file) !== evidence.hash) stale.push(number);
    } else if (changed) stale.push(number);
  }
  return stale;
}

/** As `captureSnapshot`, for changes that are a person's. They may include the files of a check. */
export async function captureAccepted(context: WorkspaceContext): Promise<(tx: Db) => Promise<void>> {
  const { job, agent, workspace } = context;
  const before = agent.snapshot;
  const saveSnapshot = await captureSnapshot(context, 'accept');
  const changed = await listChanges(workspace, before, agent.snapshot);
  return async (tx) => {
    await saveSnapshot(tx, changed);
    const task = await latestTask(tx, job.id);
    if (task !== undefined) await updateTask(tx, task, { baseline: agent.snapshot });
    await updateAgent(tx, job.id, { baseline: agent.snapshot });
  };
}
