import { usageError } from '../../core/errors.js';
import { hasResults, requireKind } from '../../core/jobs/kinds.js';
import { dropLoadsOf } from '../../db/batch/loads.js';
import { pruneRevisions, pruneWindows, storedBytesOf } from '../../db/batch/pruning.js';
import { getJob, lockFolder, lockJob } from '../../db/jobs/jobs.js';
import { type Db, withSavepoint } from '../../db/postgres/query.js';
import { openShipments } from '../../db/shipments/shipments.js';
import type { Pruned, PruneOptions } from '../../schema/batch/summaries.js';
import type { Session } from '../session.js';

/** Removes a batch's old revisions and windows. Every answer stays, so nothing is bought again. */
export async function pruneJob(session: Session, jobId: string, options: PruneOptions = {}): Promise<Pruned> {
  const { keep = 1, windows, estimate } = options;
  if (!Number.isSafeInteger(keep) || keep < 1)
    throw usageError('bad-options', `A job cannot keep ${keep} revisions.`, 'Give a whole number from 1.');

  async function prune(tx: Db): Promise<Pruned> {
    const before = await storedBytesOf(tx, jobId);
    await dropLoadsOf(tx, jobId);
    return {
      job: jobId,
      revisions: await pruneRevisions(tx, jobId, keep),
      windows: await pruneWindows(tx, jobId, windows ? 'all' : 'unused'),
      before,
      after: await storedBytesOf(tx, jobId),
    };
  }
  return session.ledger.transaction(async (tx) => {
    const { host, out } = requireKind(await getJob(tx, jobId), hasResults);
    await lockFolder(tx, host, out);
    const { runState, settled, halted } = await lockJob(tx, jobId);
    // Work under way counts on the text that is stored, and the files may still be those of an old revision.
    if (runState !== 'complete' || !settled || halted || (await openShipments(tx, jobId)).length > 0)
      throw usageError(
        'not-complete',
        `Job ${jobId} is not complete, so it may still need what would be pruned.`,
        `Let it finish first; \`stint status ${jobId}\` shows what it needs.`,
      );
    return withSavepoint(
      tx,
      () => prune(tx),
      () => !estimate,
    );
  });
}
