import { and, eq, inArray, isNull, ne, or, type SQL, sql } from 'drizzle-orm';
import type { Evidence } from '../../schema/agent/note.js';
import { type Db, only } from '../postgres/query.js';
import { entries, toldRules } from '../tables/agent.js';
import type { Task } from './agents.js';

export type EntryRow = typeof entries.$inferSelect;
type NewEntry = Omit<typeof entries.$inferInsert, 'number'>;

function live(jobId: string): SQL | undefined {
  return and(eq(entries.jobId, jobId), isNull(entries.ended));
}

function select(db: Db, which: SQL | undefined): Promise<EntryRow[]> {
  return db.select().from(entries).where(which).orderBy(entries.number);
}

function seenBy({ jobId, number }: Pick<Task, 'jobId' | 'number'>): SQL | undefined {
  return and(live(jobId), or(isNull(entries.task), eq(entries.task, number)));
}

/** The note as a task sees it. */
export function noteOf(db: Db, task: Pick<Task, 'jobId' | 'number'>): Promise<EntryRow[]> {
  return select(db, seenBy(task));
}

export function droppedPaths(db: Db, task: Task): Promise<EntryRow[]> {
  return select(db, and(seenBy(task), eq(entries.kind, 'dropped')));
}

export function openQuestions(db: Db, jobId: string): Promise<EntryRow[]> {
  return select(db, and(live(jobId), eq(entries.question, true)));
}

export function verifiedEntries(db: Db, jobId: string): Promise<EntryRow[]> {
  return select(db, and(live(jobId), eq(entries.verified, true)));
}

/** Includes entries that were replaced, removed or reverted. */
export function noteHistory(db: Db, jobId: string): Promise<EntryRow[]> {
  return select(db, eq(entries.jobId, jobId));
}

function numbered(jobId: string, numbers: number[]): SQL | undefined {
  return and(eq(entries.jobId, jobId), inArray(entries.number, numbers));
}

/** The job must be locked, as for every change to the note. */
export async function addEntry(tx: Db, entry: NewEntry, replaces: number[] = []): Promise<EntryRow> {
  const number = sql`(select coalesce(max(number), 0) + 1 from stint.entries where job_id = ${entry.jobId})`;
  const added = only(
    await tx
      .insert(entries)
      .values({ ...entry, number })
      .returning(),
  );
  if (replaces.length > 0) {
    const change = { ended: 'replaced', replacedBy: added.number } as const;
    await tx.update(entries).set(change).where(numbered(entry.jobId, replaces));
  }
  return added;
}

export async function removeEntries(tx: Db, jobId: string, numbers: number[]): Promise<void> {
  await tx.update(entries).set({ ended: 'removed' }).where(numbered(jobId, numbers));
}

export async function unverifyEntries(tx: Db, jobId: string, numbers: number[]): Promise<void> {
  if (numbers.length > 0) await tx.update(entries).set({ verified: false }).where(numbered(jobId, numbers));
}

/** Whether no other verified entry cites the same evidence. */
export async function isNewEvidence(db: Db, entry: EntryRow, evidence: Evidence): Promise<boolean> {
  const others = and(eq(entries.jobId, entry.jobId), ne(entries.number, entry.number));
  return (
    (await db.$count(entries, and(others, eq(entries.evidence, evidence), sql`${entries.verified}`))) === 0
  );
}

/** Reverts the agent's done and open entries after `turn`, and restores those that they replaced. */
export async function revertEntries(tx: Db, jobId: string, turn: number): Promise<void> {
  const later = sql`job_id = ${jobId} and turn > ${turn} and author = 'agent' and kind in ('done', 'open')`;
  await tx.execute(sql`
    update stint.entries set ended = null, replaced_by = null
    where job_id = ${jobId} and replaced_by in (select number from stint.entries where ${later})`);
  await tx.execute(sql`update stint.entries set ended = 'reverted' where ${later} and ended is null`);
}

export interface ToldRule {
  number: number;
  text: string;
}

export function rulesTold(db: Db, jobId: string): Promise<ToldRule[]> {
  return db
    .select({ number: toldRules.number, text: toldRules.text })
    .from(toldRules)
    .where(and(eq(toldRules.jobId, jobId), eq(toldRules.withdrawn, false)))
    .orderBy(toldRules.number);
}

export async function addRule(tx: Db, jobId: string, text: string): Promise<number> {
  const number = (await tx.$count(toldRules, eq(toldRules.jobId, jobId))) + 1;
  await tx.insert(toldRules).values({ jobId, number, text });
  return number;
}

export async function withdrawRule(tx: Db, jobId: string, number: number): Promise<void> {
  await tx
    .update(toldRules)
    .set({ withdrawn: true })
    .where(and(eq(toldRules.jobId, jobId), eq(toldRules.number, number)));
}

/** Marks each entry that cites one of these checks as verified if the check passed, and unverified if not. */
export async function verifyByChecks(
  tx: Db,
  task: Task,
  results: { name: string; passed: boolean }[],
): Promise<void> {
  for (const { name, passed } of results) {
    const resting = and(seenBy(task), eq(entries.evidence, { check: name }));
    await tx.update(entries).set({ verified: passed }).where(resting);
  }
}
