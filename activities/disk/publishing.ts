/** The activities that write the ledger's results to the output folder. */

import { StintError } from '../../core/errors.js';
import { latestGeneration, sealGeneration } from '../../db/batch/generations.js';
import { shareRows } from '../../db/batch/shared-rows.js';
import { getJob, inEpoch, updateJob } from '../../db/jobs/jobs.js';
import { countStints } from '../../db/jobs/leases.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import { checkpoint, checkpointBeforeWork } from '../checkpoint/checkpoint.js';
import type { Services } from '../services.js';
import { type Folder, withFolder } from './folder.js';
import { writeProgress } from './progress.js';
import { Publisher } from './publisher.js';
import { rewriteFor } from './rewrite.js';
import { DISK_FULL } from './room.js';

const PUBLISH_EVERY = 500;
/** How long one `publish` activity runs. An incremental checkpoint follows each. */
const PUBLISH_FOR_MS = 15_000;

export async function publish(services: Services, order: JobEpoch): Promise<void> {
  const { db } = services.ledger;
  const until = Date.now() + PUBLISH_FOR_MS;
  const rest = (): Promise<void> => services.leases.untilIdle(order.jobId, PUBLISH_EVERY);
  // Waiting first, and always, keeps the workflow from spinning when there is nothing to publish.
  await rest();
  await withFolder(services, order, async (folder) => {
    const publisher = await Publisher.open(folder);
    while (publisher !== null && !services.draining.aborted) {
      const going =
        (await countStints(db, order.jobId)) > 0 && (await getJob(db, order.jobId)).epoch === order.epoch;
      const before = publisher.cursor;
      if (!(await catchUp(folder, publisher, going ? 'nearly' : 'wholly'))) return;
      const last = !going || Date.now() > until;
      if (last || publisher.cursor > before) await writeProgress(folder);
      if (last) return;
      await rest();
    }
  });
}

/**
 * A checkpoint only reads, so it would pass on a full disk. After a full disk, pending results are therefore written
 * first, and no call is made until that succeeds.
 */
export async function checkpointAfterCatchUp(services: Services, order: JobEpoch): Promise<void> {
  if ((await getJob(services.ledger.db, order.jobId)).reason?.code === DISK_FULL) {
    await withFolder(services, order, async (folder) => {
      if (await catchUp(folder, await Publisher.open(folder))) await writeProgress(folder);
    });
  }
  await checkpointBeforeWork(services, order);
}

/** Completes the job, if a full checkpoint finds every record on disk. */
export async function finish(services: Services, order: JobEpoch): Promise<void> {
  await withFolder(services, order, async (folder) => {
    if (!(await catchUp(folder, await Publisher.open(folder)))) return;
    const report = await checkpoint(folder.ledger, order.jobId, 'final');
    if (!report?.ok) return;
    // Files are never truncated, so zeros that a crash left past the last line take a rewrite to remove.
    if (report.tornBytes > 0) return rewriteFor(folder, 'tidy');
    const change = { runState: 'complete', reason: null, settled: false } as const;
    const completed = await folder.ledger.transaction(async (tx) => {
      const current = await updateJob(tx, order.jobId, change, inEpoch(order.epoch));
      if (current) await sealGeneration(tx, order.jobId);
      return current;
    });
    if (!completed) return;
    const generation = await latestGeneration(folder.ledger.db, order.jobId);
    if (generation !== undefined && generation.cause !== 'first')
      await folder.commit((tx) => shareRows(tx, order.jobId, generation.revisionId));
    await markSettled(folder);
  });
}

/** Brings the folder up to date once a job has stopped. */
export async function settle(services: Services, order: JobEpoch): Promise<void> {
  try {
    await withFolder(services, order, async (folder) => {
      if (!folder.job.halted) await catchUp(folder, await Publisher.open(folder));
      await markSettled(folder);
    });
  } catch (error) {
    // A folder that cannot be written must not keep a job from stopping. Resuming publishes what is left.
    if (!(error instanceof StintError || (error instanceof Error && 'syscall' in error))) throw error;
    await updateJob(services.ledger.db, order.jobId, { settled: true }, inEpoch(order.epoch));
  }
}

async function catchUp(
  folder: Folder,
  publisher: Publisher | null,
  extent?: 'wholly' | 'nearly',
): Promise<boolean> {
  if (publisher === null) return false;
  if (await publisher.catchUp(extent)) return true;
  await checkpoint(folder.ledger, folder.job.id, 'publish');
  return false;
}

async function markSettled(folder: Folder): Promise<void> {
  await writeProgress(folder);
  await updateJob(folder.ledger.db, folder.job.id, { settled: true }, inEpoch(folder.job.epoch));
}
