/** Queries on an agent's history, for reports and traces. */
import { and, eq, getTableColumns } from 'drizzle-orm';
import type { Db } from '../postgres/query.js';
import { toldRules, toolCalls } from '../tables/agent.js';
import type { ToolCall } from './tool-calls.js';

export function withdrawnRules(db: Db, jobId: string): Promise<{ number: number; text: string }[]> {
  return db
    .select()
    .from(toldRules)
    .where(and(eq(toldRules.jobId, jobId), eq(toldRules.withdrawn, true)));
}

export type PastToolCall = Omit<ToolCall, 'result'>;

export function toolCallsOfJob(db: Db, jobId: string): Promise<PastToolCall[]> {
  const { result: _, ...columns } = getTableColumns(toolCalls);
  return db
    .select(columns)
    .from(toolCalls)
    .where(eq(toolCalls.jobId, jobId))
    .orderBy(toolCalls.turn, toolCalls.position);
}
