import { isWithin } from '../../core/environment/paths.js';
import { serviceError, usageError } from '../../core/errors.js';
import type { KindTraits } from '../../core/jobs/kinds.js';
import { requireKind } from '../../core/jobs/kinds.js';
import { anyWorkerOn } from '../../db/hosts/workers.js';
import {
  getJob,
  interruptJob,
  type Job,
  jobAt,
  jobsIn,
  jobsOnBranch,
  jobsWithPrefix,
} from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Session } from '../session.js';
import { canonical, markedJob } from './folders.js';

/** The job named by an id, a unique prefix of one, a folder or a branch. */
export async function findJob(session: Session, name: string): Promise<string> {
  const { db } = session.ledger;
  const inFolder = name === '' ? undefined : await jobOfFolder(db, session.settings.host, canonical(name));
  const { host } = session.settings;
  const [newest] =
    name === '' || markedJob(canonical(name)) !== null ? [] : await jobsIn(db, host, canonical(name));
  const found = newest ?? inFolder ?? (await jobOfBranch(db, host, name));
  if (found !== undefined) return found.id;

  const [first, ...others] = name === '' ? [] : await jobsWithPrefix(db, name);
  if (first === undefined) {
    throw usageError(
      'no-such-job',
      `No job has the id, output folder, workspace or branch "${name}".`,
      '`stint list` shows the jobs of this ledger.',
    );
  }
  if (others.length > 0) {
    const ids = [first, ...others].map((job) => job.id).join(', ');
    throw usageError('ambiguous-job', `"${name}" matches several job ids: ${ids}.`, 'Give more of the id.');
  }
  return first.id;
}

export async function requireKindOf(
  session: Session,
  jobId: string,
  isFor: (traits: KindTraits) => boolean,
): Promise<void> {
  requireKind(await getJob(session.ledger.db, jobId), isFor);
}

/** The job whose output a folder holds, or held before it was deleted. A job follows its folder when it moves. */
export async function jobOfFolder(db: Db, host: string, folder: string): Promise<Job | undefined> {
  const id = markedJob(folder);
  if (id === null) return jobAt(db, host, folder);

  const job = (await jobsWithPrefix(db, id)).find((candidate) => candidate.id === id);
  if (job === undefined) {
    throw usageError(
      'foreign-output',
      `${folder} holds the output of job ${id}, which this ledger did not write, or no longer has: it was deleted, or Postgres was restored from an older backup.`,
      'To start afresh, move or remove the folder, or name another. If another ledger made it, use its STINT_HOME or STINT_DATABASE_URL.',
    );
  }
  if (job.out === folder && job.host === host) return job;
  if (job.out !== folder && job.host === host && markedJob(job.out) === id) {
    throw usageError(
      'copied-output',
      `${folder} is a copy of ${job.out}, the output folder of job ${id}.`,
      'Name the original, or remove it to go on with the copy.',
    );
  }
  await interruptJob(db, id, { out: folder, host });
  return { ...job, out: folder, host };
}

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

/** Without this check, a command that reads a job's folder would wait up to an hour for a worker on that host. */
export async function requireWorker({ ledger: { db } }: Session, jobId: string): Promise<void> {
  const { host } = await getJob(db, jobId);
  if (await anyWorkerOn(db, host)) return;
  throw serviceError(
    'no-worker',
    `No worker is up on ${host}, which has the job's folder.`,
    'Start one there, and try again.',
  );
}

/** Of several repositories that have the branch, the one that the caller is in or above. */
async function jobOfBranch(db: Db, host: string, branch: string): Promise<Job | undefined> {
  const all = await jobsOnBranch(db, host, branch);
  const cwd = canonical('.');
  const near = all.filter(({ out }) => isWithin(out, cwd) || isWithin(cwd, out));
  const found = near.length > 0 ? near : all;
  if (found.every(({ out }) => out === found[0]?.out)) return found[0];
  const choices = found.map(({ id, out }) => `${id} (${out})`).join(', ');
  throw usageError(
    'ambiguous-job',
    `Several repositories have a job on ${branch}: ${choices}.`,
    'Give its id.',
  );
}
