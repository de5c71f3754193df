/** The workspace's snapshots and check results. */
import { and, desc, eq, inArray, lte, sql } from 'drizzle-orm';
import type { FileChange } from '../../schema/agent/status.js';
import { unpackText } from '../postgres/columns.js';
import { type Db, only, query } from '../postgres/query.js';
import { checkRuns, snapshots } from '../tables/agent.js';
import { updateAgent } from './agents.js';

export type NewSnapshot = typeof snapshots.$inferInsert;
type CheckRun = typeof checkRuns.$inferSelect;

/** Records the snapshot as the workspace's expected state. Returns true if the job has not had this snapshot before. */
export async function recordSnapshot(tx: Db, row: NewSnapshot): Promise<boolean> {
  const seen = await tx.$count(
    snapshots,
    and(eq(snapshots.jobId, row.jobId), eq(snapshots.snapshot, row.snapshot)),
  );
  await tx.insert(snapshots).values(row);
  await updateAgent(tx, row.jobId, { snapshot: row.snapshot, writing: false });
  return seen === 0;
}

/** The workspace at the end of a turn. Turn 0 is before the first. */
export async function snapshotAt(db: Db, jobId: string, turn: number): Promise<string> {
  const until = and(eq(snapshots.jobId, jobId), lte(snapshots.turn, turn));
  return only(await db.select().from(snapshots).where(until).orderBy(desc(snapshots.id)).limit(1)).snapshot;
}

interface Accept {
  previous: string;
  snapshot: string;
  accepted: FileChange[];
}

/** The person's changes that were accepted after the turn `from`, up to `to`, each with the snapshot before it. */
export async function acceptsBetween(
  db: Db,
  jobId: string,
  { from, to }: { from: number; to: number },
): Promise<Accept[]> {
  const rows = await query<{ previous: string; snapshot: string; accepted: string }>(
    db,
    sql`
      select snapshot, accepted,
        (select snapshot from stint.snapshots where job_id = ${jobId} and id < accept.id order by id desc limit 1) as previous
      from stint.snapshots accept
      where job_id = ${jobId} and cause = 'accept' and turn > ${from} and turn <= ${to} and accepted is not null
      order by id`,
  );
  return rows.flatMap((row) =>
    row.previous === null ? [] : [{ ...row, accepted: JSON.parse(row.accepted) }],
  );
}

export async function putCheckRun(db: Db, run: CheckRun): Promise<void> {
  await db
    .insert(checkRuns)
    .values(run)
    .onConflictDoUpdate({ target: [checkRuns.jobId, checkRuns.task], set: run });
}

/** The task's check results, then the job's. */
export function checkRunsOf(db: Db, jobId: string, task: number): Promise<CheckRun[]> {
  return db
    .select()
    .from(checkRuns)
    .where(and(eq(checkRuns.jobId, jobId), inArray(checkRuns.task, [0, task])))
    .orderBy(desc(checkRuns.task));
}

export async function forgetCheckRuns(db: Db, jobId: string): Promise<void> {
  await db.delete(checkRuns).where(eq(checkRuns.jobId, jobId));
}

/** The turns after `from`, up to `to`, in which a tool changed a file. */
export async function writingTurns(
  db: Db,
  jobId: string,
  from: number,
  to: number,
): Promise<{ turn: number; calls: string[] }[]> {
  const rows = await query<{ turn: number; calls: string[] }>(
    db,
    sql`
      select turn, array_agg(tried order by position) as calls from stint.tool_calls
      where job_id = ${jobId} and turn > ${from} and turn <= ${to}
        and turn in (select turn from stint.snapshots where job_id = ${jobId} and cause = 'tool')
      group by turn order by turn`,
  );
  return rows.map(({ turn, calls }) => ({ turn, calls: calls.map(unpackText) }));
}
