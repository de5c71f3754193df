/** Keeping the ledger's claim about the workspace true. */
import { updateAgent } from '../../db/agent/agents.js';
import { type EntryRow, lapseEntries, verifiedEntries } from '../../db/agent/note.js';
import { claimSnapshot, type NewSnapshot } from '../../db/agent/snapshots.js';
import { markProgress } from '../../db/agent/stints.js';
import type { Db } from '../../db/postgres/query.js';
import type { WorkspaceContext } from './context.js';
import { type Change, type Folders, hashFile, keepIgnored, takeSnapshot } from './workspace/index.js';

/**
 * Snapshots the workspace, and returns what records it, to be saved with the result of the step. Until then
 * `writing` stays set, so a crash in between leaves changes that are known to be the agent's.
 */
export async function capture(
  context: WorkspaceContext,
  cause: NewSnapshot['cause'],
): Promise<(tx: Db, accepted?: Change[]) => Promise<void>> {
  const { db, job, agent, workspace } = context;
  if (cause === 'tool' || cause === 'check') await keepIgnored(workspace, agent.turns);
  const snapshot = await takeSnapshot(workspace);
  const changed = snapshot !== agent.snapshot;
  const lapsed = await lapsedAmong(workspace, await verifiedEntries(db, job.id), changed);
  agent.snapshot = snapshot;
  // What a person does comes between two turns, and must not hide where the first of them ended.
  const turn = agent.turns + (cause === 'accept' || cause === 'revert' ? 1 : 0);

  return async (tx, accepted) => {
    await lapseEntries(tx, job.id, lapsed);
    if (!changed) return updateAgent(tx, job.id, { writing: false });
    const isNew = await claimSnapshot(tx, { jobId: job.id, turn, snapshot, cause, accepted });
    if (isNew && cause === 'tool') await markProgress(tx, job.id);
  };
}

/** Files are hashed whatever the snapshot says, since it leaves out those that git ignores. */
export async function lapsedAmong(
  folders: Folders,
  verified: EntryRow[],
  changed: boolean,
): Promise<number[]> {
  const hashes = new Map<string, string | null>();
  const lapsed: number[] = [];
  for (const { number, evidence } of verified) {
    if (evidence !== null && 'file' in evidence) {
      if (!hashes.has(evidence.file)) hashes.set(evidence.file, await hashFile(folders, evidence.file));
      if (hashes.get(evidence.file) !== evidence.hash) lapsed.push(number);
    } else if (changed) lapsed.push(number);
  }
  return lapsed;
}
