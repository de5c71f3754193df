import { setTimeout } from 'node:timers/promises';
import { getJob } from '../../db/jobs/jobs.js';
import type { BatchAction, JobEpoch, Round, StintOutcome } from '../../schema/temporal/batch.js';
import { checkIncrement, checkpointBeforeWork } from '../checkpoint/checkpoint.js';
import { finish, publish } from '../disk/publishing.js';
import { rewrite } from '../disk/rewrite.js';
import type { Services } from '../services.js';
import { nextBatchAction } from './next-action.js';
import { stint } from './stint.js';

const FEW_RECORDS = 32;
/** A stint that ends sooner is published by the step that finishes the job. */
const PUBLISH_AFTER = 1000;

const FOLDER_TASKS = { rewrite, checkpoint: checkpointBeforeWork, finish };

/**
 * Makes a new batch's folder, and takes the steps that follow for as long as they are small, since passing each through
 * Temporal would be most of a small job's cost. Returns the first action that it leaves, or null if it was interrupted.
 */
export async function startBatch(services: Services, order: JobEpoch): Promise<BatchAction | null> {
  const { jobId, epoch } = order;
  await rewrite(services, order);
  while (!services.draining.aborted && (await getJob(services.ledger.db, jobId)).epoch === epoch) {
    const action = await nextBatchAction(services, jobId, false);
    if (!('epoch' in action) || action.epoch !== epoch) return action;
    if (action.kind === 'folder' && action.task !== 'settle') {
      await FOLDER_TASKS[action.task](services, order);
      continue;
    }
    const outcome = action.kind === 'stints' ? await runIfSmall(services, order, action) : 'declined';
    if (outcome !== 'done') return outcome === 'declined' ? action : null;
  }
  return null;
}

async function runIfSmall(services: Services, order: JobEpoch, round: Round): Promise<StintOutcome> {
  const [range, ...more] = round.ranges;
  if (range === undefined || more.length > 0 || range.last - range.first >= FEW_RECORDS || round.customQueue)
    return 'declined';
  const calling = stint(services, { ...order, passId: round.passId, ...range });
  for (let wait = PUBLISH_AFTER; ; wait = 0) {
    const outcome = await Promise.race([calling, setTimeout(wait, null)]);
    if (outcome !== null) return outcome;
    await publish(services, order);
    await checkIncrement(services, order);
  }
}
