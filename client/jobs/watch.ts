import { setTimeout } from 'node:timers/promises';
import { serviceError } from '../../core/errors.js';
import { isAtRest } from '../../core/jobs/state.js';
import { otherWarning } from '../../core/steps/labels.js';
import { readFleet } from '../../db/agent/fleet.js';
import { inSnapshot } from '../../db/batch/export.js';
import { latestGeneration } from '../../db/batch/generations.js';
import { latestRevision, resultsPass } from '../../db/batch/passes.js';
import { commonFailures, countOrigins, countOutputs } from '../../db/batch/results.js';
import { checkpointsAfter } from '../../db/jobs/checkpoints.js';
import { getJob, listJobs } from '../../db/jobs/jobs.js';
import { type JobFilter, jobCursors } from '../../db/jobs/listing.js';
import { readStatus } from '../../db/jobs/status.js';
import { isOutage } from '../../db/postgres/connection.js';
import type { FleetMember } from '../../schema/agent/branch.js';
import type { OriginCount } from '../../schema/batch/origins.js';
import type { CheckpointReport, FailureCause, JobStatus } from '../../schema/jobs/status.js';
import type { Session } from '../session.js';
import { POLL_EVERY } from './polling.js';

/** Long enough for Postgres to be restarted and recover. */
const PATIENCE = 45_000;

export function status(session: Session, jobId: string): Promise<JobStatus> {
  return readStatus(session.ledger.db, jobId);
}

/** Newest first, and as at one moment, since a job may be deleted. */
export function list(session: Session): Promise<JobStatus[]> {
  return inSnapshot(session.ledger, async (db) => {
    const statuses: JobStatus[] = [];
    for (const job of await listJobs(db)) statuses.push(await readStatus(db, job.id));
    return statuses;
  });
}

export async function failures(session: Session, jobId: string): Promise<FailureCause[]> {
  const { db } = session.ledger;
  const failing = (await latestRevision(db, jobId)).passes.filter(
    ({ kind, name, failed }) => failed > 0 && (kind !== 'groups' || name !== null),
  );
  return (await Promise.all(failing.map((pass) => commonFailures(db, pass)))).flat();
}

export async function origins(session: Session, jobId: string): Promise<OriginCount[]> {
  const { db } = session.ledger;
  const pass = resultsPass(await latestRevision(db, jobId));
  return pass === undefined ? [] : countOrigins(db, pass);
}

export interface LabelCounts {
  step: string | null;
  counts: Record<string, number>;
  /** Set if a large share of discovered labels are `other`. */
  warning: string | null;
}

/** For each step that classifies, how many rows have each label. */
export async function labelCounts(session: Session, jobId: string): Promise<LabelCounts[]> {
  const { db } = session.ledger;
  const { steps, passes } = await latestRevision(db, jobId);
  const all: LabelCounts[] = [];
  for (const { id, name, step, brief } of passes) {
    if (brief.labels === null || steps[step]?.isInput) continue;
    const found = await countOutputs(db, id);
    const counts = Object.fromEntries(brief.labels.map((label) => [label, found.get(label) ?? 0]));
    all.push({
      step: name,
      counts,
      warning: steps[step]?.discover ? otherWarning(jobId, name ?? '', counts) : null,
    });
  }
  return all;
}

/** Whether the files are still to be written again. */
export async function isRebuilding(session: Session, jobId: string): Promise<boolean> {
  const { db } = session.ledger;
  const job = await getJob(db, jobId);
  return job.rebuild !== null || (!job.halted && (await latestGeneration(db, jobId))?.replaces !== null);
}

export interface Update {
  status: JobStatus;
  /** Those made since the last update. */
  reports: CheckpointReport[];
}

/** Follows a job until it is at rest, through restarts of the stack. `since` is the last report already seen. */
export async function* watch(
  session: Session,
  jobId: string,
  since: number,
  signal?: AbortSignal,
): AsyncGenerator<Update> {
  let seen = since;
  const untilDue = session.polling.follow(jobId, signal);
  async function read(): Promise<Update> {
    const current = await status(session, jobId);
    const hasNews = (current.checkpoint?.id ?? 0) > seen;
    return {
      status: current,
      reports: hasNews ? await checkpointsAfter(session.ledger.db, jobId, seen) : [],
    };
  }
  for (;;) {
    const update = await throughOutages(jobId, read, signal);
    seen = update.reports.at(-1)?.id ?? seen;
    yield update;
    if (isAtRest(update.status)) return;
    await untilDue();
  }
}

/** Reads the ledger for one who follows a job, and tries again while Postgres is being restarted. */
export async function throughOutages<T>(
  jobId: string,
  read: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (const giveUpAt = Date.now() + PATIENCE; Date.now() < giveUpAt; await setTimeout(POLL_EVERY)) {
    signal?.throwIfAborted();
    try {
      return await read();
    } catch (error) {
      if (!isOutage(error)) throw error;
    }
  }
  throw serviceError(
    'ledger-gone',
    `Postgres has stopped, so job ${jobId} cannot be followed. Nothing is lost.`,
    `\`stint watch ${jobId}\` starts the stack again, and the job goes on.`,
  );
}

interface JobPage {
  jobs: JobStatus[];
  /** The `from` of the next page, or null after the last. */
  next: string | null;
}

/** Newest first, and as at one moment, since a job may be deleted. A page that is filtered by state may be short. */
export function jobPage(session: Session, filter: JobFilter, limit: number): Promise<JobPage> {
  return inSnapshot(session.ledger, async (db) => {
    const found = await jobCursors(db, filter, limit + 1);
    const jobs: JobStatus[] = [];
    for (const { id } of found.slice(0, limit)) {
      const job = await readStatus(db, id);
      if (filter.state === undefined || job.state === filter.state) jobs.push(job);
    }
    return { jobs, next: found[limit]?.place ?? null };
  });
}

/** Empty unless the job has an agent step. */
export function fleet(session: Session, jobId: string): Promise<FleetMember[]> {
  return readFleet(session.ledger.db, jobId);
}
