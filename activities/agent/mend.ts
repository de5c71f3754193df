/** What a crash alone can leave of an agent's step. */
import { existsSync } from 'node:fs';
import { type Action, forgetAction, putAction, unfinishedAction } from '../../db/agent/actions.js';
import { latestTask } from '../../db/agent/agents.js';
import { getTurn } from '../../db/agent/stints.js';
import { type Db, only } from '../../db/connection.js';
import { callId, requestsOf } from '../../schema/agent/reply.js';
import { keepShaped } from './outputs.js';
import { policyOf, type Scene } from './scene.js';
import { capture } from './snapshots.js';
import { type Folders, reconcile, recover } from './workspace/index.js';

/** Ends a dead step's processes, settles what became of its call, and claims what it wrote. */
export async function mend(scene: Scene): Promise<void> {
  const { db, job, agent, workspace, save } = scene;
  await endLeftovers(workspace);
  const action = await unfinishedAction(db, job.id);
  const started = action?.state === 'started' ? action : undefined;
  if ((started === undefined && !agent.writing) || !existsSync(workspace.root)) return;

  const settle = started && (await outcomeOf(scene, started));
  const claim = agent.writing ? await capture(scene, started ? 'tool' : 'check') : undefined;
  await save(async (tx) => {
    await claim?.(tx);
    await settle?.(tx);
  });
}

/** A workspace that has gone is for the checkpoint to report. */
export async function endLeftovers(folders: Folders): Promise<void> {
  await recover(folders).catch((error: unknown) => {
    if (existsSync(folders.root)) throw error;
  });
}

async function outcomeOf(scene: Scene, action: Action): Promise<(tx: Db) => Promise<void>> {
  const { db, job, agent, workspace } = scene;
  const { reply, stopReason } = await getTurn(db, job.id, action.turn);
  const call = only(requestsOf(reply, stopReason).slice(action.position - 1));
  const task = await latestTask(db, job.id);
  const found = task && (await reconcile(workspace, policyOf(scene, task), call, agent.snapshot));

  return async (tx) => {
    if (found?.kind === 'repeatable') return forgetAction(tx, action);
    if (found === undefined || found.kind === 'unknown') {
      // With its stint gone, the next is shown the call as unknown, and the same call again is held.
      const state = agent.stint === null ? 'done' : 'unknown';
      return putAction(tx, { ...action, state, doubtful: true, outside: true, why: 'It was interrupted.' });
    }
    const result = await keepShaped(tx, job.id, callId(action), found.outcome);
    await putAction(tx, { ...action, state: 'done', result, failed: found.outcome.failure !== null });
  };
}
