import { continueAsNew } from '@temporalio/workflow';
import type { AgentStep } from '../schema/agent/steps.js';
import { onAnyWorker, onHost } from './activities.js';
import { type Ending, takeSteps, wait } from './steps.js';

/** About eighty turns, so that a new worker has little to replay. */
const MOST_EVENTS = 1000;

/** An agent job. Each activity names the next, and the ledger is asked whenever that is in doubt. */
export async function agent(jobId: string, afterInterruption = true): Promise<void> {
  let next: AgentStep = { kind: 'ask' };
  async function takeStep(interrupted: boolean): Promise<Ending> {
    const step: AgentStep = interrupted ? { kind: 'ask' } : next;
    if (step.kind === 'end') return 'end';
    next = await perform(jobId, step, interrupted);
    return 'done';
  }
  const interrupted = await takeSteps(takeStep, afterInterruption, MOST_EVENTS);
  if (interrupted !== null) await continueAsNew<typeof agent>(jobId, interrupted);
}

async function perform(
  jobId: string,
  step: Exclude<AgentStep, { kind: 'end' }>,
  interrupted: boolean,
): Promise<AgentStep> {
  switch (step.kind) {
    case 'ask':
      return onAnyWorker('read the ledger').nextAgentStep(jobId, interrupted);
    case 'wait':
      await wait(step.seconds);
      return { kind: 'ask' };
    case 'call':
      return onAnyWorker(`turn ${step.turn}`).callModel({ jobId, epoch: step.epoch });
    case 'workspace':
      return onHost(step.diskQueue, `turn ${step.turn}`)[step.task]({ jobId, epoch: step.epoch });
  }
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
