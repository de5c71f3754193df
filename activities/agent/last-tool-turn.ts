/**
 * The host records the last turn in which a tool could write. The ledger commits that turn first, so a ledger without
 * it was restored from an older backup, and would repeat calls that had effects outside the workspace.
 */
import { mkdir } from 'node:fs/promises';
import { type Discrepancy, LEDGER_BEHIND } from '../../schema/jobs/status.js';
import type { WorkspaceContext } from './context.js';
import { loadState, saveState } from './workspace/atomic.js';

const FILE = 'reached.json';

export async function recordToolTurn({ workspace, agent }: WorkspaceContext): Promise<void> {
  await mkdir(workspace.state, { recursive: true });
  await saveState(workspace.state, FILE, agent.turns);
}

export async function checkToolTurn({ workspace, agent }: WorkspaceContext): Promise<Discrepancy[]> {
  const reached = (await loadState<number>(workspace.state, FILE)) ?? 0;
  if (reached <= agent.turns) return [];
  const [claimed, found] = [`no turn after ${agent.turns}`, `a tool was used in turn ${reached}`];
  return [{ file: 'ledger', record: null, problem: LEDGER_BEHIND, claimed, found }];
}
