import { inSnapshot } from '../db/export.js';
import { type JobFilter, placesOfJobs } from '../db/listing.js';
import { readStatus } from '../db/status.js';
import type { JobStatus } from '../schema/status.js';
import type { Session } from './session.js';

interface JobPage {
  jobs: JobStatus[];
  /** The `from` of the next page, or null after the last. */
  next: string | null;
}

/** Newest first, and as at one moment, since a job may be deleted. A page that is filtered by state may be short. */
export function jobPage(session: Session, filter: JobFilter, limit: number): Promise<JobPage> {
  return inSnapshot(session.ledger, async (db) => {
    const found = await placesOfJobs(db, filter, limit + 1);
    const jobs: JobStatus[] = [];
    for (const { id } of found.slice(0, limit)) {
      const job = await readStatus(db, id);
      if (filter.state === undefined || job.state === filter.state) jobs.push(job);
    }
    return { jobs, next: found[limit]?.place ?? null };
  });
}
