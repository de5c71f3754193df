import { and, desc, eq, gte, inArray, type SQL, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import { hashText } from '../../core/hash.js';
import type { Entry } from '../../schema/agent/note.js';
import type { Block } from '../../schema/calls/window.js';
import { insertBlocks } from '../calls/blocks.js';
import { packText } from '../postgres/columns.js';
import { type Db, only } from '../postgres/query.js';
import { stints, toolCalls, turns } from '../tables/agent.js';
import { blocks } from '../tables/jobs.js';
import { updateAgent } from './agents.js';
import { cancelPendingToolCall, type ToolCall } from './tool-calls.js';

export type Stint = typeof stints.$inferSelect;
export type TurnRow = typeof turns.$inferSelect;
export type PastTurn = TurnRow & { toolCalls: ToolCall[] };

function isStint(jobId: string, number: number): SQL | undefined {
  return and(eq(stints.jobId, jobId), eq(stints.number, number));
}

export async function countAgentStints(db: Db, jobId: string): Promise<number> {
  const latest = db.select({ number: stints.number }).from(stints).where(eq(stints.jobId, jobId));
  return (await latest.orderBy(desc(stints.number)).limit(1))[0]?.number ?? 0;
}

interface Opening {
  number: number;
  task: number;
  fromTurn: number;
  head: Block[];
  test: Entry[] | null;
}

export async function beginStint(tx: Db, jobId: string, opening: Opening): Promise<void> {
  const stored = opening.head.map((block) => ({ ...block, hash: hashText(block.text) }));
  await tx.execute(insertBlocks(jobId, stored));
  const head = stored.map(({ origin, hash }) => ({ origin, hash: hash.toString('hex') }));
  await tx.insert(stints).values({ ...opening, jobId, head });
  await updateAgent(tx, jobId, { stint: opening.number });
}

/** Tool calls that the stint has not yet run are cancelled. */
export async function endStint(tx: Db, jobId: string): Promise<void> {
  await updateAgent(tx, jobId, { stint: null, wakeAt: null });
  await cancelPendingToolCall(tx, jobId);
}

export async function getStint(db: Db, jobId: string, number: number): Promise<Stint> {
  return only(await db.select().from(stints).where(isStint(jobId, number)));
}

export async function updateStint(
  db: Db,
  { jobId, number }: Pick<Stint, 'jobId' | 'number'>,
  change: PgUpdateSetSource<typeof stints>,
): Promise<void> {
  await db.update(stints).set(change).where(isStint(jobId, number));
}

/** Records that the stint made progress: a new workspace state, new evidence, a new external effect, or a wait. */
export async function markProgress(tx: Db, jobId: string): Promise<void> {
  await tx.execute(sql`
    with agent as (update stint.agents set refusals = 0 where job_id = ${jobId} returning stint)
    update stint.stints set progress = true where job_id = ${jobId} and number = (select stint from agent)`);
}

export async function readHead(db: Db, { jobId, head }: Stint): Promise<Block[]> {
  const hashes = head.map(({ hash }) => Buffer.from(hash, 'hex'));
  const rows = await db
    .select()
    .from(blocks)
    .where(and(eq(blocks.jobId, jobId), inArray(blocks.hash, hashes)));
  return head.map(({ origin, hash }) => ({
    origin,
    text: only(rows.filter((row) => row.hash.toString('hex') === hash)).text,
  }));
}

async function turnsWhere(db: Db, jobId: string, which: SQL): Promise<PastTurn[]> {
  const rows = await db
    .select()
    .from(turns)
    .leftJoin(toolCalls, and(eq(toolCalls.jobId, turns.jobId), eq(toolCalls.turn, turns.number)))
    .where(and(eq(turns.jobId, jobId), which))
    .orderBy(turns.number, toolCalls.position);
  const found = new Map<number, PastTurn>();
  for (const row of rows) {
    const turn = found.get(row.turns.number) ?? { ...row.turns, toolCalls: [] };
    if (row.tool_calls !== null) turn.toolCalls.push(row.tool_calls);
    found.set(turn.number, turn);
  }
  return [...found.values()];
}

export function turnsOfStint(db: Db, jobId: string, stint: number): Promise<PastTurn[]> {
  return turnsWhere(db, jobId, eq(turns.stint, stint));
}

export async function getTurn(db: Db, jobId: string, number: number): Promise<PastTurn> {
  return only(await turnsWhere(db, jobId, eq(turns.number, number)));
}

/** Part of the statement that commits the call, so that a reply that was paid for is never without its turn. */
export function insertTurn(turn: TurnRow, when: SQL): SQL {
  return sql`
    insert into stint.turns (job_id, number, stint, lease_id, call, closing, follows, last, max_tokens, reply,
      stop_reason, requests, window_tokens, reply_tokens)
    select ${turn.jobId}, ${turn.number}, ${turn.stint}, ${turn.leaseId}, ${turn.call}, ${JSON.stringify(turn.closing)},
      ${turn.follows}, ${turn.last}, ${turn.maxTokens}, ${JSON.stringify(turn.reply)},
      ${packText(turn.stopReason)}, ${turn.requests}, ${turn.windowTokens}, ${turn.replyTokens}
    where ${when}`;
}

/** Has the stint end once the latest turn's calls are made. False if the stint has had no turn. */
export async function makeLastTurn(
  tx: Db,
  jobId: string,
  { stint, turns: number }: { stint: number | null; turns: number },
): Promise<boolean> {
  const isLatest = and(eq(turns.jobId, jobId), eq(turns.number, number), eq(turns.stint, stint ?? 0));
  return (await tx.update(turns).set({ last: true }).where(isLatest)).rowCount === 1;
}

/** The turns of the last stint that had any. */
export function latestTurns(db: Db, jobId: string): Promise<PastTurn[]> {
  const latest = sql`(select stint from stint.turns where job_id = ${jobId} order by number desc limit 1)`;
  return turnsWhere(db, jobId, eq(turns.stint, latest));
}

export function turnsFrom(db: Db, jobId: string, first: number): Promise<PastTurn[]> {
  return turnsWhere(db, jobId, gte(turns.number, first));
}
