import { latestCheckpoint } from '../../db/checkpoints.js';
import type { AgentStep } from '../../schema/agent/steps.js';
import type { Turn, Verdict } from '../../schema/steps.js';
import { checkWorkspace } from '../agent/checkpoint.js';
import type { Services } from '../services.js';

type Activity<Result> = (services: Services, turn: Turn) => Promise<Result>;

/** Makes a step return the verdict of its checkpoint, if it made one. */
export function judged(step: Activity<unknown>): Activity<Verdict | undefined> {
  return async (services, turn) => {
    const before = await latestCheckpoint(services.ledger.db, turn.jobId);
    await step(services, turn);
    const report = await latestCheckpoint(services.ledger.db, turn.jobId);
    if (report === null || report.id === before?.id) return undefined;
    return report.ok ? 'ok' : 'failed';
  };
}

export async function clearWorkspace(services: Services, turn: Turn): Promise<AgentStep> {
  return { kind: 'ask', verdict: await judged(checkWorkspace)(services, turn) };
}
