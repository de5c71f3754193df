import { and, desc, eq, sql } from 'drizzle-orm';
import type { Brief } from '../../schema/batch/brief.js';
import type { Counts } from '../../schema/jobs/status.js';
import { type Db, only, query } from '../postgres/query.js';
import { type PassKind, passes, revisions } from '../tables/jobs.js';

export type Pass = typeof passes.$inferSelect;

export type Revision = typeof revisions.$inferSelect & { records: Pass; retry?: Pass; groups?: Pass };

export function countsOf({ total, ok, duplicate, empty, failed }: Omit<Counts, 'done'>): Counts {
  return { total, done: ok + duplicate + empty + failed, ok, duplicate, empty, failed };
}

export function isDone(pass: Pass): boolean {
  return countsOf(pass).done >= pass.total;
}

async function withPasses(db: Db, revision: typeof revisions.$inferSelect): Promise<Revision> {
  const all = await db.select().from(passes).where(eq(passes.revisionId, revision.id));
  const ofKind = (kind: PassKind): Pass[] => all.filter((pass) => pass.kind === kind);
  return {
    ...revision,
    records: only(ofKind('records')),
    retry: ofKind('retry')[0],
    groups: ofKind('groups')[0],
  };
}

export async function getRevision(db: Db, id: number): Promise<Revision> {
  return withPasses(db, only(await db.select().from(revisions).where(eq(revisions.id, id))));
}

export async function latestRevision(db: Db, jobId: string): Promise<Revision> {
  const ofJob = eq(revisions.jobId, jobId);
  const found = await db.select().from(revisions).where(ofJob).orderBy(desc(revisions.number)).limit(1);
  return withPasses(db, only(found));
}

export async function getPass(db: Db, id: number): Promise<Pass> {
  return only(await db.select().from(passes).where(eq(passes.id, id)));
}

/** Starts a revision, whose digest is known only once its records are in. */
export async function insertRevision(tx: Db, jobId: string, number: number): Promise<number> {
  const row = { jobId, number, digest: Buffer.alloc(0) };
  return only(await tx.insert(revisions).values(row).returning()).id;
}

export async function sealRevision(
  tx: Db,
  id: number,
  seal: { digest: Buffer; groupBy: string | null },
): Promise<void> {
  await tx.update(revisions).set(seal).where(eq(revisions.id, id));
}

/** Removes the revisions after the one on disk, on which no stint has worked. Returns whether there were any. */
export async function dropUnpublished(tx: Db, jobId: string): Promise<boolean> {
  const later = sql`id > (select max(revision_id) from stint.generations where job_id = ${jobId})`;
  return (await tx.delete(revisions).where(and(eq(revisions.jobId, jobId), later))).rowCount !== 0;
}

export async function insertPass(tx: Db, revisionId: number, kind: PassKind, brief: Brief): Promise<number> {
  return only(await tx.insert(passes).values({ revisionId, kind, brief }).returning()).id;
}

export async function deletePass(tx: Db, revisionId: number, kind: PassKind): Promise<void> {
  await tx.delete(passes).where(and(eq(passes.revisionId, revisionId), eq(passes.kind, kind)));
}

const COUNTED = sql`
  count(*)::int as total,
  (count(*) filter (where status = 'ok'))::int as ok,
  (count(*) filter (where status = 'duplicate'))::int as duplicate,
  (count(*) filter (where status = 'empty'))::int as empty,
  (count(*) filter (where status = 'failed'))::int as failed`;

/** Sets the counts from the records. Only safe while no stint can commit to the pass. */
export async function recount(tx: Db, passId: number): Promise<void> {
  await tx.execute(sql`
    update stint.passes set (total, ok, duplicate, empty, failed) =
      (select ${COUNTED} from stint.records where pass_id = ${passId})
    where id = ${passId}`);
}

/** The counts that a pass claims and those of its records, from one snapshot. */
export async function auditCounts(db: Db, passId: number): Promise<{ claimed: Counts; found: Counts }[]> {
  const rows = await query<{ claimed: Counts; found: Counts }>(
    db,
    sql`
      select to_json(claimed) as claimed, to_json(found) as found
      from (select total, ok, duplicate, empty, failed from stint.passes where id = ${passId}) claimed,
           (select ${COUNTED} from stint.records where pass_id = ${passId}) found`,
  );
  return rows.map(({ claimed, found }) => ({ claimed: countsOf(claimed), found: countsOf(found) }));
}
