import { PROGRESS_FILE } from '../../core/jobs/folder-marker.js';
import { readStatus } from '../../db/jobs/status.js';
import type { Folder } from './folder.js';

/** Mirrors the ledger in progress.json. The file may lag, and nothing reads it back. */
export async function writeProgress(folder: Folder): Promise<void> {
  if (!(await folder.fence())) return;
  const status = await readStatus(folder.ledger.db, folder.job.id);
  const { id, state, reason, revision, cursor, total, done, ok, duplicate, empty, failed, steps } = status;
  const counts = { total, done, ok, duplicate, empty, failed };
  const progress = {
    job: id,
    state,
    reason,
    revision,
    cursor,
    ...counts,
    ...(steps && { steps }),
    updatedAt: new Date(),
  };
  await folder.replace(PROGRESS_FILE, `${JSON.stringify(progress, null, 2)}\n`);
}
