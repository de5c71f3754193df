/** What the workflows do with the ledger's next step, without Temporal. */
import { setTimeout } from 'node:timers/promises';
import type { AgentAction } from '../../../schema/temporal/agent.js';
import type { JobEpoch, Round } from '../../../schema/temporal/batch.js';
import type { Worker } from '../rig/worker.js';

export type Ending = 'done' | 'interrupted' | 'waiting' | 'at rest';
export type TakeStep = (worker: Worker, interrupted: boolean) => Promise<Ending>;

/** `onRound` is told when stints are about to start. Unless `startsInOneStep`, a new job's steps are taken singly. */
export function batchSteps(jobId: string, onRound: () => void, { startsInOneStep = false } = {}): TakeStep {
  return async (worker, interrupted) => {
    const { activities } = worker;
    const step = await activities.nextBatchAction(jobId, interrupted);
    if (step.kind === 'end') return 'at rest';
    if (step.kind === 'wait') return step.seconds === null ? 'at rest' : 'waiting';
    const turn = { jobId, epoch: step.epoch };
    if (step.kind === 'folder' && step.isFirst && startsInOneStep)
      return (await activities.startBatch(turn)) === null ? 'interrupted' : 'done';
    if (step.kind === 'fleet') return runFleet(worker, turn);
    if (step.kind === 'folder') return activities[step.task](turn).then(() => 'done');
    if (step.kind === 'stints') {
      onRound();
      return runRound(worker, jobId, step);
    }
    const { moved, seconds } = await activities.pollShipments({ ...turn, passId: step.passId });
    if (moved && step.diskQueue !== null)
      await activities.publish(turn).then(() => activities.checkIncrement(turn));
    return seconds > 0 ? 'waiting' : 'done';
  };
}

/** The first strand to stop or fail ends the round, and the others wind down by themselves. */
function runRound({ activities }: Worker, jobId: string, { epoch, passId, ranges }: Round): Promise<Ending> {
  const turn = { jobId, epoch };
  let [going, isOver] = [ranges.length, false];
  async function publisher(): Promise<boolean> {
    while (!isOver) {
      await activities.publish(turn);
      if (going === 0 || isOver) break;
      await activities.checkIncrement(turn);
    }
    return true;
  }
  const stints = ranges.map(async (range) => {
    const outcome = await activities.stint({ ...turn, passId, ...range });
    going--;
    return outcome === 'done';
  });
  const strands = [...stints, publisher()];
  return new Promise<Ending>((resolve, reject) => {
    for (const strand of strands) strand.then((whole) => whole || resolve('interrupted'), reject);
    Promise.all(strands).then(() => resolve('done'), reject);
  }).finally(() => {
    isOver = true;
  });
}

/** Each agent that is at work is taken to its end, before the fleet looks at them. */
async function runFleet(worker: Worker, turn: JobEpoch): Promise<Ending> {
  for (const agentId of await worker.workingAgents(turn.jobId)) {
    const takeStep = agentSteps(agentId);
    for (let isFirst = true; (await takeStep(worker, isFirst)) !== 'at rest'; isFirst = false);
  }
  const { finished } = await worker.activities.tendFleet(turn);
  if (finished > 0) await worker.activities.publish(turn);
  return 'done';
}

export function agentSteps(jobId: string): TakeStep {
  let next: AgentAction = { kind: 'ask' };
  return async ({ activities, life }, interrupted) => {
    const step: AgentAction = interrupted ? { kind: 'ask' } : next;
    next = { kind: 'ask' };
    if (step.kind === 'end' || (step.kind === 'wait' && step.seconds === null)) return 'at rest';
    if (step.kind === 'wait') return setTimeout(50, 'waiting');
    const named = await (step.kind === 'ask'
      ? activities.nextAgentAction(jobId, interrupted)
      : activities[step.kind === 'call' ? 'callModel' : step.task]({ jobId, epoch: step.epoch }));
    if (!life.death.aborted && !life.isFrozen) next = named;
    return 'done';
  };
}
