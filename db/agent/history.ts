/** What an agent has done, for those who look back on it. */
import { and, eq, getTableColumns } from 'drizzle-orm';
import type { Db } from '../connection.js';
import { actions, toldRules } from '../tables/agent.js';
import type { Action } from './actions.js';

export function withdrawnRules(db: Db, jobId: string): Promise<{ number: number; text: string }[]> {
  return db
    .select()
    .from(toldRules)
    .where(and(eq(toldRules.jobId, jobId), eq(toldRules.withdrawn, true)));
}

export type PastAction = Omit<Action, 'result'>;

/** In order. */
export function actionsOfJob(db: Db, jobId: string): Promise<PastAction[]> {
  const { result: _, ...columns } = getTableColumns(actions);
  return db
    .select(columns)
    .from(actions)
    .where(eq(actions.jobId, jobId))
    .orderBy(actions.turn, actions.position);
}
