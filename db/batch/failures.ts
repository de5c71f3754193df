/** What a pass's failures look like, for deciding whether to pause over them. */
import { eq, sql } from 'drizzle-orm';
import { unpackText } from '../postgres/columns.js';
import { type Db, only, query } from '../postgres/query.js';
import { stragglersOf } from '../shipments/records.js';
import { passes } from '../tables/jobs.js';
import { paces } from '../tables/work.js';
import type { Pass } from './passes.js';

export interface Failures {
  /** Duplicates fail with their original, and do not count. */
  failed: number;
  /** Those of them whose request failed in the revision before too. */
  repeats: number;
  /** Those of the rest that failed in a shipment first. */
  stragglers: number;
  pending: number;
  commonest: string;
  /** Whether the job has paused over this pass's failures before. A retry derives the later passes anew. */
  hasPaused: boolean;
}

export async function readFailures(
  db: Db,
  jobId: string,
  { id: passId, revisionId, kind, step }: Pass,
): Promise<Failures> {
  const before = sql`(
    select pass.id from stint.passes pass join stint.revisions revision on revision.id = revision_id
    where job_id = ${jobId} and revision_id < ${revisionId} and kind = ${kind} and step = ${step}
    order by revision_id desc limit 1)`;
  const isRepeat = sql`key in (select key from stint.records where pass_id = ${before} and status = 'failed')`;
  const isStraggler = sql`index in (select index from ${stragglersOf(jobId, passId)} straggler)`;
  const failures = only(
    await query<Failures>(
      db,
      sql`
        select (count(*) filter (where status = 'failed'))::int as failed,
          (count(*) filter (where status = 'failed' and ${isRepeat}))::int as repeats,
          (count(*) filter (where status = 'failed' and ${isStraggler} and not ${isRepeat}))::int as stragglers,
          (count(*) filter (where status = 'pending'))::int as pending,
          coalesce(mode() within group (order by error), '') as commonest,
          exists (select from stint.paces where job_id = ${jobId} and failing_pass_id = ${passId}
            or job_id = ${jobId} and failing_pass_id > (
              select id from stint.passes where revision_id = ${revisionId} and step = ${step - 1} and kind <> 'retry')) as "hasPaused"
        from stint.records
        where pass_id = ${passId} and status in ('failed', 'pending') and duplicate_of is null and carried is null`,
    ),
  );
  return { ...failures, commonest: unpackText(failures.commonest) };
}

/** Stops the count of failures in a row until a record has been answered. */
export async function notePause(tx: Db, jobId: string, passId: number): Promise<void> {
  await tx.update(passes).set({ failedInARow: null }).where(eq(passes.id, passId));
  await tx
    .insert(paces)
    .values({ jobId, failingPassId: passId })
    .onConflictDoUpdate({ target: paces.jobId, set: { failingPassId: passId } });
}
