import type { AgentStep, WorkspaceTask } from '../schema/agent/steps.js';
import { afterCheckpoint, along, onAnyWorker, onHost } from './activities.js';
import { type Ending, takeSteps, wait } from './steps.js';

const LABELS: Partial<Record<WorkspaceTask, string>> = {
  checkWorkspace: 'compare the workspace with the ledger',
  settleWorkspace: 'come to rest',
};

/** An agent job. Each activity names the next, and the ledger is asked whenever that is in doubt. */
export function agent(jobId: string, afterInterruption = true): Promise<string> {
  let next: AgentStep = { kind: 'ask' };
  async function take(interrupted: boolean): Promise<Ending> {
    const step: AgentStep = interrupted ? { kind: 'ask' } : next;
    next = { kind: 'ask' };
    switch (step.kind) {
      case 'end':
        return 'end';
      case 'wait':
        return wait(step.seconds);
      case 'ask':
        next = await onAnyWorker(afterCheckpoint(step.verdict)).nextAgentStep(jobId, interrupted);
        return 'done';
      case 'call':
        next = await onAnyWorker(`turn ${step.turn}`).callModel({ jobId, epoch: step.epoch });
        return 'done';
      case 'workspace': {
        const host = onHost(step.diskQueue, LABELS[step.task] ?? `turn ${step.turn}`, along(step));
        next = await host[step.task]({ jobId, epoch: step.epoch });
        return 'done';
      }
    }
  }
  return takeSteps({ jobId, type: 'agent', take, afterInterruption });
}

const PROMPTLY = { retry: { maximumAttempts: 2 }, scheduleToStartTimeout: '30 seconds' } as const;

export async function verifyWorkspace(jobId: string, diskQueue: string): Promise<number> {
  return onHost(diskQueue, 'checkpoint', PROMPTLY).verifyWorkspace(jobId);
}

export async function compareTurns(
  jobId: string,
  diskQueue: string,
  from: number,
  to: number,
): Promise<string> {
  return onHost(diskQueue, 'changes', PROMPTLY).compareTurns(jobId, from, to);
}

export async function removeSnapshots(jobId: string, diskQueue: string): Promise<void> {
  return onHost(diskQueue, 'remove the snapshots', PROMPTLY).removeSnapshots(jobId);
}
