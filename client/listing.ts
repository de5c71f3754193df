import { type JobFilter, placesOfJobs } from '../db/listing.js';
import type { JobStatus } from '../schema/status.js';
import type { Session } from './session.js';
import { status } from './watch.js';

export interface JobPage {
  jobs: JobStatus[];
  /** The `from` of the next page, or null after the last. */
  next: string | null;
}

/** Newest first. A page that is filtered by state may be short. */
export async function jobPage(session: Session, filter: JobFilter, limit: number): Promise<JobPage> {
  const found = await placesOfJobs(session.ledger.db, filter, limit + 1);
  const jobs: JobStatus[] = [];
  for (const { id } of found.slice(0, limit)) {
    const job = await status(session, id);
    if (filter.state === undefined || job.state === filter.state) jobs.push(job);
  }
  return { jobs, next: found[limit]?.place ?? null };
}
