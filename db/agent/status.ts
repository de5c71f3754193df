import { agentLimitsOf } from '../../core/agent/limits.js';
import { idOf } from '../../core/agent/note.js';
import { nameOfPhase, phasesOf } from '../../core/agent/plan.js';
import { callId, requestsOf } from '../../core/agent/reply.js';
import { type AgentStatus, type HeldCall, ITEMS_HANDLE } from '../../schema/agent/status.js';
import type { Job } from '../jobs/jobs.js';
import { type Db, only } from '../postgres/query.js';
import { getAgent, latestTask } from './agents.js';
import { openQuestions } from './note.js';
import { checkRunsOf } from './snapshots.js';
import { countAgentStints, getTurn } from './stints.js';
import { getOutput, unfinishedToolCall } from './tool-calls.js';

/** `done` and `total` count phases. */
export async function readAgentStatus(
  db: Db,
  job: Job,
): Promise<{ agent: AgentStatus; done: number; total: number }> {
  const { plan, turns, milliseconds, wakeAt, branch } = await getAgent(db, job.id);
  const task = await latestTask(db, job.id);
  const total = phasesOf(plan).length;
  const runs = await checkRunsOf(db, job.id, task?.number ?? 0);
  const questions = await openQuestions(db, job.id);
  const agent: AgentStatus = {
    phase:
      task === undefined ? null : { number: task.phase + 1, of: total, name: nameOfPhase(plan, task.phase) },
    item: task?.item ? { number: task.item, of: task.items } : null,
    listing: (task?.item ? await getOutput(db, job.id, ITEMS_HANDLE) : undefined)?.split('\n'),
    stints: await countAgentStints(db, job.id),
    turns,
    turnLimit: agentLimitsOf(job.options).turns,
    minutes: milliseconds / 60_000,
    next: task?.doneTurn === null ? task.next : null,
    summary: task?.summary ?? null,
    checks: runs.flatMap((run) => run.results),
    held: await heldCall(db, job.id),
    questions: questions.map((entry) => ({ id: idOf(entry), text: entry.text, assumption: entry.reason })),
    wakeAt: wakeAt !== null && wakeAt > new Date() ? wakeAt.toISOString() : null,
    branch: branch && {
      name: job.branch ?? '',
      base: branch.base,
      commit: branch.commit === branch.base ? null : branch.commit,
    },
  };
  return { agent, done: job.runState === 'complete' ? total : (task?.phase ?? 0), total };
}

export async function heldCall(db: Db, jobId: string): Promise<HeldCall | null> {
  const toolCall = await unfinishedToolCall(db, jobId);
  if (toolCall?.state !== 'held' && toolCall?.state !== 'unknown') return null;
  const { reply, stopReason } = await getTurn(db, jobId, toolCall.turn);
  const { name, input } = only(requestsOf(reply, stopReason).slice(toolCall.position - 1));
  const kind = toolCall.state === 'held' ? 'approval' : 'unknown';
  return { id: callId(toolCall), kind, tool: name, input, why: toolCall.why ?? '' };
}
