import { latestCheckpoint } from '../../db/jobs/checkpoints.js';
import type { AgentAction } from '../../schema/temporal/agent.js';
import type { JobEpoch, Verdict } from '../../schema/temporal/batch.js';
import { checkWorkspace } from '../agent/checkpoint.js';
import type { Services } from '../services.js';

type Activity<Result> = (services: Services, order: JobEpoch) => Promise<Result>;

/** Makes a step return the verdict of its checkpoint, if it made one. */
export function withVerdict(step: Activity<unknown>): Activity<Verdict | undefined> {
  return async (services, order) => {
    const before = await latestCheckpoint(services.ledger.db, order.jobId);
    await step(services, order);
    const report = await latestCheckpoint(services.ledger.db, order.jobId);
    if (report === null || report.id === before?.id) return undefined;
    return report.ok ? 'ok' : 'failed';
  };
}

export async function checkWorkspaceWithVerdict(services: Services, order: JobEpoch): Promise<AgentAction> {
  return { kind: 'ask', verdict: await withVerdict(checkWorkspace)(services, order) };
}
