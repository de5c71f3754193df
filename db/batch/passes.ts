import { and, desc, eq, gt, or, sql } from 'drizzle-orm';
import { plainSteps } from '../../core/steps/index-preset.js';
import type { Step } from '../../schema/batch/steps.js';
import type { Counts } from '../../schema/jobs/status.js';
import { type Db, only, query } from '../postgres/query.js';
import { passes, revisions } from '../tables/jobs.js';
import { unshareRows } from './shared-rows.js';

export type Pass = typeof passes.$inferSelect;

export type Revision = typeof revisions.$inferSelect & {
  steps: Step[];
  /** One for each step whose rows are known, in order. The first is `records`. */
  passes: Pass[];
  records: Pass;
  retry?: Pass;
};

export function countsOf({ total, ok, duplicate, empty, skipped, failed }: Omit<Counts, 'done'>): Counts {
  return { total, done: ok + duplicate + empty + skipped + failed, ok, duplicate, empty, skipped, failed };
}

export function isDone(pass: Pass): boolean {
  return countsOf(pass).done >= pass.total;
}

/** Whether every step has its rows, and every row is finished. */
export function isComplete({ steps, passes }: Revision): boolean {
  return passes.length === steps.length && passes.every(isDone);
}

/** The entries of index.md, once the records are done. */
export function indexPass({ plan, passes }: Revision): Pass | undefined {
  return plan === null ? passes[1] : undefined;
}

/** The pass whose lines are in results.jsonl. Undefined until the last step has its rows. */
export function resultsPass({ plan, passes }: Revision): Pass | undefined {
  return passes[plan === null ? 0 : plan.length - 1];
}

/** The pass whose rows another's were derived from. */
export function sourcePass({ steps, passes }: Revision, { step }: Pass): Pass {
  return only(passes.slice(steps[step]?.source));
}

/** The passes that have lines in a file, in the order in which they are published. */
export function publishedPasses({ plan, passes }: Revision): Pass[] {
  return passes.filter(({ name }) => plan === null || name !== null);
}

async function withPasses(db: Db, revision: typeof revisions.$inferSelect): Promise<Revision> {
  const all = await db.select().from(passes).where(eq(passes.revisionId, revision.id)).orderBy(passes.step);
  const own = all.filter(({ kind }) => kind !== 'retry');
  const records = only(own);
  const steps = revision.plan ?? plainSteps(records.brief, revision.groupBy);
  return { ...revision, steps, passes: own, records, retry: all.find(({ kind }) => kind === 'retry') };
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
  seal: { digest: Buffer; groupBy: string | null; plan?: Step[] | null },
): Promise<void> {
  await tx.update(revisions).set(seal).where(eq(revisions.id, id));
}

/** Removes the revisions after the one on disk, on which no stint has worked. Returns whether there were any. */
export async function dropUnpublished(tx: Db, jobId: string): Promise<boolean> {
  const later = sql`id > (select max(revision_id) from stint.generations where job_id = ${jobId})`;
  return (await tx.delete(revisions).where(and(eq(revisions.jobId, jobId), later))).rowCount !== 0;
}

export type NewPass = Pick<Pass, 'revisionId' | 'kind' | 'brief'> & Partial<Pick<Pass, 'step' | 'name'>>;

export async function insertPass(tx: Db, pass: NewPass): Promise<number> {
  return only(await tx.insert(passes).values(pass).returning()).id;
}

/** For when a step's answers have changed: what was derived from them is derived again, and any retry is over. */
export async function deletePassesAfter(tx: Db, revisionId: number, step: number): Promise<void> {
  await unshareRows(tx, revisionId, step + 1);
  await tx
    .delete(passes)
    .where(and(eq(passes.revisionId, revisionId), or(gt(passes.step, step), eq(passes.kind, 'retry'))));
}

const COUNTED = sql`
  count(*)::int as total,
  (count(*) filter (where status = 'ok'))::int as ok,
  (count(*) filter (where status = 'duplicate'))::int as duplicate,
  (count(*) filter (where status = 'empty'))::int as empty,
  (count(*) filter (where status = 'skipped'))::int as skipped,
  (count(*) filter (where status = 'failed'))::int as failed`;

/** Sets the counts from the records. Only safe while no stint can commit to the pass. */
export async function recount(tx: Db, passId: number): Promise<void> {
  await tx.execute(sql`
    update stint.passes set (total, ok, duplicate, empty, skipped, failed) =
      (select ${COUNTED} from stint.records where pass_id = ${passId})
    where id = ${passId}`);
}

/** The counts that a pass claims and those of its records, from one snapshot. */
export async function auditCounts(db: Db, passId: number): Promise<{ claimed: Counts; found: Counts }[]> {
  const rows = await query<{ claimed: Counts; found: Counts }>(
    db,
    sql`
      select to_json(claimed) as claimed, to_json(found) as found
      from (select total, ok, duplicate, empty, skipped, failed from stint.passes where id = ${passId}) claimed,
           (select ${COUNTED} from stint.records where pass_id = ${passId}) found`,
  );
  return rows.map(({ claimed, found }) => ({ claimed: countsOf(claimed), found: countsOf(found) }));
}
