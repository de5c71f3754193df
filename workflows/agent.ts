import type { AgentAction, WorkspaceTask } from '../schema/temporal/agent.js';
import { afterCheckpoint, FEW_HEARTBEATS, onAnyWorker, onHost, routedTo } from './activities.js';
import { type Ending, runJobLoop, wait } from './job-loop.js';

const LABELS: Partial<Record<WorkspaceTask, string>> = {
  checkWorkspace: 'compare the workspace with the ledger',
  settleWorkspace: 'clean up after stopping',
};

/** An agent job. Each activity returns the next action; after an interruption or a wait, the ledger decides. */
export function agent(jobId: string, afterInterruption = true): Promise<string> {
  let next: AgentAction = { kind: 'ask' };
  async function take(interrupted: boolean): Promise<Ending> {
    const action: AgentAction = interrupted ? { kind: 'ask' } : next;
    next = { kind: 'ask' };
    switch (action.kind) {
      case 'end':
        return 'end';
      case 'wait':
        return wait(action.seconds);
      case 'ask':
        next = await onAnyWorker(afterCheckpoint(action.verdict)).nextAgentAction(jobId, interrupted);
        return 'done';
      case 'call':
        next = await onAnyWorker(`turn ${action.turn}`, FEW_HEARTBEATS).callModel({
          jobId,
          epoch: action.epoch,
        });
        return 'done';
      case 'workspace': {
        const host = onHost(action.diskQueue, LABELS[action.task] ?? `turn ${action.turn}`, {
          ...FEW_HEARTBEATS,
          ...routedTo(action),
        });
        next = await host[action.task]({ jobId, epoch: action.epoch });
        return 'done';
      }
    }
  }
  return runJobLoop({ jobId, type: 'agent', take, afterInterruption });
}

const ON_DEMAND = { retry: { maximumAttempts: 2 }, scheduleToStartTimeout: '30 seconds' } as const;

export async function verifyWorkspace(jobId: string, diskQueue: string): Promise<number> {
  return onHost(diskQueue, 'checkpoint', ON_DEMAND).verifyWorkspace(jobId);
}

export async function compareTurns(
  jobId: string,
  diskQueue: string,
  from: number,
  to: number,
): Promise<string> {
  return onHost(diskQueue, 'changes', ON_DEMAND).compareTurns(jobId, from, to);
}

export async function removeSnapshots(jobId: string, diskQueue: string): Promise<void> {
  return onHost(diskQueue, 'remove the snapshots', ON_DEMAND).removeSnapshots(jobId);
}
