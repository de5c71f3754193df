import { and, desc, eq, inArray, isNull, not, type SQL, sql } from 'drizzle-orm';
import type { JobKind, JobState } from '../../schema/jobs/status.js';
import type { Db } from '../postgres/query.js';
import { jobs } from '../tables/jobs.js';

/** A pagination cursor in order of creation. It stays valid if that job is deleted. */
const PLACE = sql<string>`to_char(${jobs.createdAt} at time zone 'UTC', 'YYYYMMDDHH24MISSUS') || ${jobs.id}`;

/** Only narrows the candidates: a `running` job is shown as waiting while its host has no worker. */
function mayBe(state: JobState): SQL | undefined {
  if (state === 'halted') return eq(jobs.halted, true);
  return and(
    not(jobs.halted),
    inArray(jobs.runState, state === 'waiting' ? ['waiting', 'running'] : [state]),
  );
}

export interface JobFilter {
  kind?: JobKind;
  state?: JobState;
  /** The cursor of the first job to return. */
  from?: string;
}

/** Newest first. */
export function jobCursors(
  db: Db,
  { kind, state, from }: JobFilter,
  limit: number,
): Promise<{ id: string; place: string }[]> {
  const isOnward = from === undefined ? undefined : sql`${PLACE} <= ${from} collate "C"`;
  return db
    .select({ id: jobs.id, place: PLACE })
    .from(jobs)
    .where(and(isNull(jobs.parentId), kind && eq(jobs.kind, kind), state && mayBe(state), isOnward))
    .orderBy(desc(jobs.createdAt), sql`${jobs.id} collate "C" desc`)
    .limit(limit);
}
