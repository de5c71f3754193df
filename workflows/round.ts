import { sleep } from '@temporalio/workflow';
import { count } from '../core/text/counts.js';
import type { Route } from '../schema/jobs/custom.js';
import type { Round, StintOrder } from '../schema/temporal/batch.js';
import { onAnyWorker, onHost, routedTo } from './activities.js';
import { hasOverflowed, isHistoryFull } from './history.js';

/** Enough stints at once that neither a slow call nor the gap between two stints leaves a slot idle. */
const OVERLAP = 4;
const MOST_DECLINES = 40;
/** Stints still running about ten minutes after the history fills are interrupted, which costs one checkpoint. */
const ROUND_OVERFLOW = 2;

/** Runs overlapping stints, and publishing beside them. The first one to stop or fail ends the round. */
export async function runRound(jobId: string, round: Round): Promise<'done' | 'interrupted'> {
  const order = { jobId, epoch: round.epoch };
  const ranges = [...round.ranges];
  let lanes = OVERLAP;

  async function lane(): Promise<boolean> {
    for (let range = ranges.shift(); range !== undefined; range = ranges.shift()) {
      if (!(await runStint({ ...order, passId: round.passId, ...range }, round))) return false;
      if (isHistoryFull()) break;
    }
    lanes--;
    return true;
  }

  async function publisher(): Promise<boolean> {
    if (round.diskQueue === null) return true;
    while (!hasOverflowed(ROUND_OVERFLOW)) {
      await onHost(round.diskQueue, 'publish').publish(order);
      if (lanes === 0) return true;
      await onHost(round.diskQueue, 'incremental checkpoint').checkIncrement(order);
    }
    return false;
  }

  const branches = [...Array.from({ length: OVERLAP }, lane), publisher()];
  return new Promise((resolve, reject) => {
    for (const branch of branches) branch.then((whole) => whole || resolve('interrupted'), reject);
    Promise.all(branches).then(() => resolve('done'), reject);
  });
}

async function runStint(order: StintOrder, route: Route): Promise<boolean> {
  const activities = onAnyWorker(`records ${count(order.first)}–${count(order.last)}`, routedTo(route));
  for (let declines = 0; declines < MOST_DECLINES; declines++) {
    const outcome = await activities.stint(order);
    if (outcome !== 'declined') return outcome === 'done';
    await sleep(100);
  }
  return false;
}
