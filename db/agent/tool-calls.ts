import { and, desc, eq, gt, type SQL, sql } from 'drizzle-orm';
import type { ControlPlan } from '../../core/jobs/controls.js';
import type { Db } from '../postgres/query.js';
import { outputs, toolCalls } from '../tables/agent.js';

export type ToolCall = typeof toolCalls.$inferSelect;
type ToolCallKey = Pick<ToolCall, 'jobId' | 'turn' | 'position'>;
export type NewToolCall = typeof toolCalls.$inferInsert;

function isToolCall({ jobId, turn, position }: ToolCallKey): SQL | undefined {
  return and(eq(toolCalls.jobId, jobId), eq(toolCalls.turn, turn), eq(toolCalls.position, position));
}

export async function putToolCall(db: Db, toolCall: NewToolCall): Promise<void> {
  const target = [toolCalls.jobId, toolCalls.turn, toolCalls.position];
  await db.insert(toolCalls).values(toolCall).onConflictDoUpdate({ target, set: toolCall });
}

/** The call will be checked against the rules and run again. Any approval must be given again. */
export async function forgetToolCall(db: Db, key: ToolCallKey): Promise<void> {
  await db.delete(toolCalls).where(isToolCall(key));
}

/** Tool calls run one at a time, so only the last can be unfinished. */
export async function unfinishedToolCall(db: Db, jobId: string): Promise<ToolCall | undefined> {
  const all = db.select().from(toolCalls).where(eq(toolCalls.jobId, jobId));
  const [last] = await all.orderBy(desc(toolCalls.turn), desc(toolCalls.position)).limit(1);
  return last?.state === 'done' ? undefined : last;
}

/** Fails the unfinished tool call. One that has started is left for the next checkpoint to reconcile. */
export async function cancelPendingToolCall(tx: Db, jobId: string): Promise<void> {
  const toolCall = await unfinishedToolCall(tx, jobId);
  if (toolCall === undefined || toolCall.state === 'started') return;
  await putToolCall(tx, { ...toolCall, state: 'done', failed: true, result: 'The stint ended first.' });
}

/** Counts the calls after `afterTurn` with the same arguments, result and workspace snapshot. */
export async function countRepeats(
  db: Db,
  { jobId, digest, fingerprint }: Pick<ToolCall, 'jobId' | 'digest'> & { fingerprint: Buffer },
  afterTurn: number,
): Promise<number> {
  const same = and(eq(toolCalls.digest, digest), eq(toolCalls.fingerprint, fingerprint));
  return db.$count(toolCalls, and(eq(toolCalls.jobId, jobId), same, gt(toolCalls.turn, afterTurn)));
}

/** An earlier try of the same call, if nobody knows whether it took effect. */
export async function earlierUnknownCall(
  db: Db,
  jobId: string,
  digest: Buffer,
): Promise<ToolCall | undefined> {
  const twin = and(eq(toolCalls.jobId, jobId), eq(toolCalls.digest, digest), eq(toolCalls.doubtful, true));
  return (await db.select().from(toolCalls).where(twin).limit(1))[0];
}

/** A person approved repeating the call and it finished, so earlier tries no longer count as unknown. */
export async function markOutcomeKnown(tx: Db, jobId: string, digest: Buffer): Promise<void> {
  const twins = and(eq(toolCalls.jobId, jobId), eq(toolCalls.digest, digest), eq(toolCalls.doubtful, true));
  await tx.update(toolCalls).set({ doubtful: false }).where(twins);
}

/** A revert cannot undo what calls did outside the workspace, so none is repeated without a person. */
export async function markOutcomesUnknownAfter(tx: Db, jobId: string, turn: number): Promise<void> {
  const undone = and(eq(toolCalls.jobId, jobId), gt(toolCalls.turn, turn), sql`${toolCalls.outside}`);
  await tx.update(toolCalls).set({ doubtful: true }).where(undone);
}

/** The latest calls after a turn that may have changed something outside the workspace, and their number. */
export async function outsideToolCalls(
  db: Db,
  jobId: string,
  { afterTurn, most }: { afterTurn: number; most: number },
): Promise<{ latest: ToolCall[]; total: number }> {
  const which = and(eq(toolCalls.jobId, jobId), gt(toolCalls.turn, afterTurn), sql`${toolCalls.outside}`);
  const all = db.select().from(toolCalls).where(which);
  const latest = await all.orderBy(desc(toolCalls.turn), desc(toolCalls.position)).limit(most);
  return { latest: latest.reverse(), total: await db.$count(toolCalls, which) };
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

export async function decideToolCall(
  tx: Db,
  jobId: string,
  decision: NonNullable<ControlPlan['decision']>,
): Promise<void> {
  const held = await unfinishedToolCall(tx, jobId);
  if (held === undefined) return;
  await putToolCall(
    tx,
    decision.approved
      ? { ...held, state: 'approved', approvedAt: new Date() }
      : { ...held, state: 'done', failed: true, result: decision.result },
  );
}
