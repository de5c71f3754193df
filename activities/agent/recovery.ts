/** Recovers from a crash during an agent's step. */
import { existsSync } from 'node:fs';
import { callId, requestsOf } from '../../core/agent/reply.js';
import { latestTask } from '../../db/agent/agents.js';
import { getTurn } from '../../db/agent/stints.js';
import { forgetToolCall, putToolCall, type ToolCall, unfinishedToolCall } from '../../db/agent/tool-calls.js';
import { type Db, only } from '../../db/postgres/query.js';
import { policyOf, type WorkspaceContext } from './context.js';
import { shortenAndStore } from './outputs.js';
import { captureSnapshot } from './snapshots.js';
import { type Folders, reconcile, recover } from './workspace/index.js';

/** Kills an interrupted step's processes, works out the outcome of its tool call, and snapshots what it wrote. */
export async function recoverStep(context: WorkspaceContext): Promise<void> {
  const { db, job, agent, workspace, save } = context;
  await cleanUpAfterTools(workspace);
  const toolCall = await unfinishedToolCall(db, job.id);
  const started = toolCall?.state === 'started' ? toolCall : undefined;
  if ((started === undefined && !agent.writing) || !existsSync(workspace.root)) return;

  const settle = started && (await outcomeOf(context, started));
  const saveSnapshot = agent.writing ? await captureSnapshot(context, started ? 'tool' : 'check') : undefined;
  await save(async (tx) => {
    await saveSnapshot?.(tx);
    await settle?.(tx);
  });
}

/** A workspace that has gone is for the checkpoint to report. */
export async function cleanUpAfterTools(folders: Folders): Promise<void> {
  await recover(folders).catch((error: unknown) => {
    if (existsSync(folders.root)) throw error;
  });
}

async function outcomeOf(context: WorkspaceContext, toolCall: ToolCall): Promise<(tx: Db) => Promise<void>> {
  const { db, job, agent, workspace } = context;
  const { reply, stopReason } = await getTurn(db, job.id, toolCall.turn);
  const call = only(requestsOf(reply, stopReason).slice(toolCall.position - 1));
  const task = await latestTask(db, job.id);
  const found = task && (await reconcile(workspace, policyOf(context, task), call, agent.snapshot));

  return async (tx) => {
    if (found?.kind === 'repeatable') return forgetToolCall(tx, toolCall);
    if (found === undefined || found.kind === 'unknown') {
      // If the stint has ended, the next one sees the outcome as unknown, and repeating the call needs approval.
      const state = agent.stint === null ? 'done' : 'unknown';
      return putToolCall(tx, {
        ...toolCall,
        state,
        doubtful: true,
        outside: true,
        why: 'It was interrupted.',
      });
    }
    const result = await shortenAndStore(tx, job.id, callId(toolCall), found.outcome);
    await putToolCall(tx, { ...toolCall, state: 'done', result, failed: found.outcome.failure !== null });
  };
}
