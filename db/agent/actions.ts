import { and, desc, eq, gt, type SQL, sql } from 'drizzle-orm';
import type { Db } from '../connection.js';
import { actions, outputs } from '../tables/agent.js';

export type Action = typeof actions.$inferSelect;
type ActionKey = Pick<Action, 'jobId' | 'turn' | 'position'>;
export type NewAction = typeof actions.$inferInsert;

function isAction({ jobId, turn, position }: ActionKey): SQL | undefined {
  return and(eq(actions.jobId, jobId), eq(actions.turn, turn), eq(actions.position, position));
}

export async function putAction(db: Db, action: NewAction): Promise<void> {
  const target = [actions.jobId, actions.turn, actions.position];
  await db.insert(actions).values(action).onConflictDoUpdate({ target, set: action });
}

/** The call will pass the gate and be made afresh. An approval that it had is spent. */
export async function forgetAction(db: Db, key: ActionKey): Promise<void> {
  await db.delete(actions).where(isAction(key));
}

/** Actions are taken one at a time, so only the last can be unfinished. */
export async function unfinishedAction(db: Db, jobId: string): Promise<Action | undefined> {
  const all = db.select().from(actions).where(eq(actions.jobId, jobId));
  const [last] = await all.orderBy(desc(actions.turn), desc(actions.position)).limit(1);
  return last?.state === 'done' ? undefined : last;
}

/** One that was started is left for the checkpoint to reconcile. */
export async function voidActions(tx: Db, jobId: string): Promise<void> {
  const action = await unfinishedAction(tx, jobId);
  if (action === undefined || action.state === 'started') return;
  await putAction(tx, { ...action, state: 'done', failed: true, result: 'The stint ended first.' });
}

/** How often a call has had this outcome and left this workspace, after a turn. */
export async function countRepeats(
  db: Db,
  { jobId, digest, fingerprint }: Pick<Action, 'jobId' | 'digest'> & { fingerprint: Buffer },
  afterTurn: number,
): Promise<number> {
  const same = and(eq(actions.digest, digest), eq(actions.fingerprint, fingerprint));
  return db.$count(actions, and(eq(actions.jobId, jobId), same, gt(actions.turn, afterTurn)));
}

/** An earlier try of the same call, if nobody knows whether it took effect. */
export async function doubtfulTwin(db: Db, jobId: string, digest: Buffer): Promise<Action | undefined> {
  const twin = and(eq(actions.jobId, jobId), eq(actions.digest, digest), eq(actions.doubtful, true));
  return (await db.select().from(actions).where(twin).limit(1))[0];
}

/** A person has had the call made again, and its outcome is known. */
export async function clearDoubt(tx: Db, jobId: string, digest: Buffer): Promise<void> {
  const twins = and(eq(actions.jobId, jobId), eq(actions.digest, digest), eq(actions.doubtful, true));
  await tx.update(actions).set({ doubtful: false }).where(twins);
}

/** A revert cannot undo what calls did outside the workspace, so none is repeated without a person. */
export async function doubtActionsAfter(tx: Db, jobId: string, turn: number): Promise<void> {
  const undone = and(eq(actions.jobId, jobId), gt(actions.turn, turn), sql`${actions.outside}`);
  await tx.update(actions).set({ doubtful: true }).where(undone);
}

/** The latest calls after a turn that may have changed something outside the workspace, and their number. */
export async function outsideActions(
  db: Db,
  jobId: string,
  { afterTurn, most }: { afterTurn: number; most: number },
): Promise<{ latest: Action[]; total: number }> {
  const which = and(eq(actions.jobId, jobId), gt(actions.turn, afterTurn), sql`${actions.outside}`);
  const all = db.select().from(actions).where(which);
  const latest = await all.orderBy(desc(actions.turn), desc(actions.position)).limit(most);
  return { latest: latest.reverse(), total: await db.$count(actions, which) };
}

export async function putOutput(db: Db, jobId: string, handle: string, text: string): Promise<void> {
  await db
    .insert(outputs)
    .values({ jobId, handle, text })
    .onConflictDoUpdate({ target: [outputs.jobId, outputs.handle], set: { text } });
}

function isOutput(jobId: string, handle: string): SQL | undefined {
  return and(eq(outputs.jobId, jobId), eq(outputs.handle, handle));
}

export async function getOutput(db: Db, jobId: string, handle: string): Promise<string | undefined> {
  return (await db.select().from(outputs).where(isOutput(jobId, handle)))[0]?.text;
}

export async function takeOutput(db: Db, jobId: string, handle: string): Promise<string | undefined> {
  return (await db.delete(outputs).where(isOutput(jobId, handle)).returning())[0]?.text;
}
