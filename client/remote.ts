/** What is checked first for a caller on another machine. */
import { getJob, jobsWithPrefix } from '../db/jobs.js';
import { anyWorkerOn } from '../db/workers.js';
import { serviceError, usageError } from '../schema/errors.js';
import type { Session } from './session.js';

/** Only a whole id names a job, so that a name is never taken for a folder of this machine. */
export async function requireJob(session: Session, id: string): Promise<void> {
  const found = /^[\w-]+$/.test(id) ? await jobsWithPrefix(session.ledger.db, id) : [];
  if (found.some((job) => job.id === id)) return;
  throw usageError(
    'no-such-job',
    `No job has the id ${JSON.stringify(id)}.`,
    'List the jobs, and give a whole id.',
  );
}

/** What looks at a job's folder would otherwise wait, for up to an hour, for a worker that can see it. */
export async function requireWorker({ ledger: { db } }: Session, jobId: string): Promise<void> {
  const { host } = await getJob(db, jobId);
  if (await anyWorkerOn(db, host)) return;
  throw serviceError(
    'no-worker',
    `No worker is up on ${host}, which has the job's folder.`,
    'Start one there, and try again.',
  );
}
