/** Background indexing: which passes need it, and whether the ledger is idle. */
import { sql } from 'drizzle-orm';
import { hasWork } from '../jobs/jobs.js';
import { type Db, only, query } from '../postgres/query.js';
import { type Standing, standings } from './indexing.js';

/** Only for stopped jobs, since a record that is indexed before it is finished has to be indexed again. */
export function unindexedPasses(db: Db): Promise<Standing[]> {
  return query<Standing>(
    db,
    sql`
      select * from (${standings(sql`not ${hasWork}`)}) standing
      where coalesce(compared, 0) < total or coalesce("indexedDone", 0) < done order by id desc`,
  );
}

/** No job is running, and none is being submitted, which until its commit shows only as a lock. */
export async function isLedgerQuiet(db: Db): Promise<boolean> {
  const rows = await query<{ quiet: boolean }>(
    db,
    sql`
      select not exists (select from stint.jobs where run_state = 'running' and not halted) and not exists (
        select from pg_locks
        where database = (select oid from pg_database where datname = current_database())
          and relation = 'stint.records'::regclass and mode = 'RowExclusiveLock'
      ) as quiet`,
  );
  return only(rows).quiet;
}
