import { targetOf } from '../../core/endpoint.js';
import { isGoing } from '../../core/jobs/state.js';
import { diskQueue } from '../../core/temporal/queues.js';
import { getAgent, readPosition } from '../../db/agent/agents.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { Route } from '../../schema/jobs/custom.js';
import type { AgentAction, WorkspaceTask } from '../../schema/temporal/agent.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import { lacksKey, takeOver } from '../batch/next-action.js';
import { demandOfAgent, findRoute, routeOrWait } from '../custom/route.js';
import type { Services } from '../services.js';

export const ASK: AgentAction = { kind: 'ask' };

/** Decides what an agent does next, from the ledger alone. */
export async function nextAgentAction(
  { ledger }: Services,
  jobId: string,
  interrupted: boolean,
): Promise<AgentAction> {
  const { db } = ledger;
  const job = await takeOver(db, jobId, interrupted);
  const { rewrite, turns, plan } = await getAgent(db, jobId);
  const { epoch } = job;
  const upkeep = (task: WorkspaceTask, route: Route = {}): AgentAction => {
    return {
      kind: 'workspace',
      task,
      epoch,
      turn: turns,
      diskQueue: diskQueue(ledger.id, job.host),
      ...route,
    };
  };

  if (rewrite !== null) return upkeep('rewriteWorkspace');
  if (!isGoing(job)) {
    if (!job.settled) return upkeep('settleWorkspace');
    return job.halted || job.runState === 'paused' ? { kind: 'wait', seconds: null } : { kind: 'end' };
  }
  const route = await routeOrWait(ledger, job, demandOfAgent(job, plan));
  if (route === null) return { kind: 'wait', seconds: 30 };
  if (job.checkedEpoch !== epoch) return upkeep('checkWorkspace', route);
  if (await lacksKey(db, job, targetOf(job.options))) return { kind: 'wait', seconds: 30 };
  return actionAfter(ledger, { jobId, epoch }, 0);
}

/** The next step of a job that has passed its checkpoint in this epoch. */
export async function actionAfter(
  ledger: Ledger,
  { jobId, epoch }: JobEpoch,
  milliseconds: number,
): Promise<AgentAction> {
  const position = await readPosition(ledger.db, jobId, milliseconds);
  const { stint, turns, pending, secondsToWait } = position;
  if (position.epoch !== epoch) return ASK;
  if (secondsToWait > 0) return { kind: 'wait', seconds: secondsToWait };
  if (stint !== null && !pending) return { kind: 'call', epoch, turn: turns + 1 };
  const route = position.mayBeCustom ? await routeOf(ledger, jobId) : {};
  if ('lacks' in route) return ASK;
  const onHost = {
    kind: 'workspace',
    epoch,
    diskQueue: diskQueue(ledger.id, position.host),
    ...route,
  } as const;
  return pending
    ? { ...onHost, task: 'useTool', turn: turns }
    : { ...onHost, task: 'openStint', turn: turns + 1 };
}

async function routeOf(ledger: Ledger, jobId: string): ReturnType<typeof findRoute> {
  const [job, { plan }] = await Promise.all([getJob(ledger.db, jobId), getAgent(ledger.db, jobId)]);
  return findRoute(ledger, demandOfAgent(job, plan));
}
