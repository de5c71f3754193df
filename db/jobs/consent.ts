import { and, eq } from 'drizzle-orm';
import type { Plan } from '../../schema/agent/job-file.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Db } from '../postgres/query.js';
import { agents } from '../tables/agent.js';
import { jobs } from '../tables/jobs.js';

/** What each job of a folder, samples included, has been allowed to run with. */
export function settingsOfFolderJobs(
  db: Db,
  host: string,
  out: string,
): Promise<{ options: Options; plan: Plan | null }[]> {
  return db
    .select({ options: jobs.options, plan: agents.plan })
    .from(jobs)
    .leftJoin(agents, eq(agents.jobId, jobs.id))
    .where(and(eq(jobs.host, host), eq(jobs.out, out)));
}
