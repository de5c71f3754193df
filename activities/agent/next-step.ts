import { getAgent, readPosition } from '../../db/agent/agents.js';
import type { Ledger } from '../../db/connection.js';
import type { AgentStep, WorkspaceTask } from '../../schema/agent/steps.js';
import { ANTHROPIC_ENDPOINT } from '../../schema/endpoint.js';
import { diskQueue } from '../../schema/queues.js';
import type { Turn } from '../../schema/steps.js';
import { lacksKey, takeOver } from '../batch/next-step.js';
import type { Services } from '../services.js';

export const ASK: AgentStep = { kind: 'ask' };

/** Decides what an agent does next, from the ledger alone. */
export async function nextAgentStep(
  { ledger }: Services,
  jobId: string,
  interrupted: boolean,
): Promise<AgentStep> {
  const { db } = ledger;
  const job = await takeOver(db, jobId, interrupted);
  const { rewrite, turns } = await getAgent(db, jobId);
  const { epoch } = job;
  const upkeep = (task: WorkspaceTask): AgentStep => {
    return { kind: 'workspace', task, epoch, turn: turns, diskQueue: diskQueue(ledger.id, job.host) };
  };

  if (rewrite !== null) return upkeep('rewriteWorkspace');
  if (job.halted || (job.course !== 'running' && job.course !== 'waiting')) {
    if (!job.settled) return upkeep('settleWorkspace');
    return job.halted || job.course === 'paused' ? { kind: 'wait', seconds: null } : { kind: 'end' };
  }
  if (job.checkedEpoch !== epoch) return upkeep('checkWorkspace');
  if (await lacksKey(db, job, job.options.endpoint ?? ANTHROPIC_ENDPOINT))
    return { kind: 'wait', seconds: 30 };
  return stepAfter(ledger, { jobId, epoch }, 0);
}

/** The next step of a job that was cleared for work in this epoch. */
export async function stepAfter(
  ledger: Ledger,
  { jobId, epoch }: Turn,
  milliseconds: number,
): Promise<AgentStep> {
  const position = await readPosition(ledger.db, jobId, milliseconds);
  const { stint, turns, pending, secondsToWait } = position;
  if (position.epoch !== epoch) return ASK;
  if (secondsToWait > 0) return { kind: 'wait', seconds: secondsToWait };
  if (stint !== null && !pending) return { kind: 'call', epoch, turn: turns + 1 };
  const onHost = { kind: 'workspace', epoch, diskQueue: diskQueue(ledger.id, position.host) } as const;
  return pending
    ? { ...onHost, task: 'useTool', turn: turns }
    : { ...onHost, task: 'openStint', turn: turns + 1 };
}
