import { sleep } from '@temporalio/workflow';
import { count } from '../core/text/counts.js';
import type { Round, StintOrder } from '../schema/temporal/batch.js';
import { FEW_HEARTBEATS, onAnyWorker, onHost, onQueue } from './activities.js';
import { hasOverflowed, isHistoryFull } from './history.js';

/** Beyond this many lanes the history may grow in proportion, so that each lane gets several ranges in a run. */
const LANES_FOR_A_HISTORY = 24;
const MOST_DECLINES = 40;
/** Stints still running about ten minutes after the history fills are interrupted, which costs one checkpoint. */
const ROUND_OVERFLOW = 2;

/** Runs overlapping stints, and publishing beside them. The first one to stop or fail ends the round. */
export async function runRound(jobId: string, round: Round): Promise<'done' | 'interrupted'> {
  const order = { jobId, epoch: round.epoch };
  const ranges = [...round.ranges];
  let lanes = round.lanes.length;
  const histories = Math.max(1, lanes / LANES_FOR_A_HISTORY);

  async function lane(queue: string | null): Promise<boolean> {
    for (let range = ranges.shift(); range !== undefined; range = ranges.shift()) {
      if (!(await runStint({ ...order, passId: round.passId, ...range }, queue))) return false;
      if (isHistoryFull(histories)) break;
    }
    lanes--;
    return true;
  }

  async function publisher(): Promise<boolean> {
    if (round.diskQueue === null) return true;
    while (!hasOverflowed(ROUND_OVERFLOW * histories)) {
      await onHost(round.diskQueue, 'publish', FEW_HEARTBEATS).publish(order);
      if (lanes === 0) return true;
      await onHost(round.diskQueue, 'incremental checkpoint').checkIncrement(order);
    }
    return false;
  }

  const branches = [...round.lanes.map(lane), publisher()];
  return new Promise((resolve, reject) => {
    for (const branch of branches) branch.then((whole) => whole || resolve('interrupted'), reject);
    Promise.all(branches).then(() => resolve('done'), reject);
  });
}

async function runStint(order: StintOrder, queue: string | null): Promise<boolean> {
  const activities = onAnyWorker(`records ${count(order.first)}–${count(order.last)}`, {
    ...FEW_HEARTBEATS,
    ...onQueue(queue),
  });
  for (let declines = 0; declines < MOST_DECLINES; declines++) {
    const outcome = await activities.stint(order);
    if (outcome !== 'declined') return outcome === 'done';
    await sleep(100);
  }
  return false;
}
