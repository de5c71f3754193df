import { sql } from 'drizzle-orm';
import { hasFolder, kindsWhere } from '../../core/jobs/kinds.js';
import type { JobState } from '../../schema/jobs/status.js';
import { isUp } from '../hosts/workers.js';
import { type Db, only, query } from '../postgres/query.js';
import { jobs } from '../tables/jobs.js';
import { workers } from '../tables/work.js';
import { hasWork, isActive } from './jobs.js';

/** The whole ledger in a few numbers, none of which takes a reading of records or calls. */
export interface LedgerTotals {
  jobs: Record<JobState, number>;
  pending: number;
  dollars: number;
  workers: number;
  absentHosts: number;
  failingSchedules: number;
}

const NO_JOBS = { running: 0, waiting: 0, paused: 0, halted: 0, cancelled: 0, complete: 0, failed: 0 };

export async function readTotals(db: Db): Promise<LedgerTotals> {
  // Any worker will do for a job that has no folder.
  const hostIsAway = sql`not exists (select from ${workers} where ${isUp} and (${workers.host} = ${jobs.host} or ${jobs.kind} not in ${kindsWhere(hasFolder)}))`;
  const state = sql`case when halted then 'halted' when run_state = 'running' and ${hostIsAway} then 'waiting' else run_state end`;
  const latest = sql`select distinct on (job_id) id from stint.revisions
    where job_id in (select id from ${jobs} where ${isActive}) order by job_id, number desc`;
  const totals = only(
    await query<LedgerTotals>(
      db,
      sql`
        select
          (select json_object_agg(state, count) from (select ${state} as state, count(*) from ${jobs} group by 1) as states) as jobs,
          (select coalesce(sum(total - ok - duplicate - empty - skipped - failed), 0)::float8 from stint.passes where revision_id in (${latest})) as pending,
          (select coalesce(sum(dollars), 0) from stint.spending) as dollars,
          (select count(*)::int from ${workers} where ${isUp}) as workers,
          (select count(distinct host)::int from ${jobs}
            where (${hasWork} or id in (select job_id from stint.schedules)) and ${hostIsAway}) as "absentHosts",
          (select count(failure)::int from stint.schedules) as "failingSchedules"`,
    ),
  );
  return { ...totals, jobs: { ...NO_JOBS, ...totals.jobs } };
}
