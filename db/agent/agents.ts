import { and, desc, eq, isNotNull, lt, type SQL, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import type { BranchState } from '../../schema/agent/branch.js';
import type { Plan } from '../../schema/agent/job-file.js';
import { type Db, only, query } from '../postgres/query.js';
import { agents, tasks } from '../tables/agent.js';

export type Agent = typeof agents.$inferSelect & { turns: number };
export type Task = typeof tasks.$inferSelect;

function turnCount(jobId: string): SQL<number> {
  return sql`(select coalesce(max(number), 0) from stint.turns where job_id = ${jobId})`;
}

export async function insertAgent(tx: Db, jobId: string, plan: Plan, branch?: BranchState): Promise<void> {
  await tx.insert(agents).values({ jobId, plan, branch });
}

export async function getAgent(db: Db, jobId: string): Promise<Agent> {
  const { agent, turns } = only(
    await db
      .select({ agent: agents, turns: turnCount(jobId) })
      .from(agents)
      .where(eq(agents.jobId, jobId)),
  );
  return { ...agent, turns };
}

export async function updateAgent(
  db: Db,
  jobId: string,
  change: PgUpdateSetSource<typeof agents>,
): Promise<void> {
  await db.update(agents).set(change).where(eq(agents.jobId, jobId));
}

/** Resets the repetition, idle and refusal counts after a person has intervened. */
export async function resetCounters(db: Db, jobId: string): Promise<void> {
  await updateAgent(db, jobId, { countFrom: turnCount(jobId), idleStints: 0, refusals: 0 });
}

export async function sleepAgent(tx: Db, jobId: string, seconds: number): Promise<void> {
  await updateAgent(tx, jobId, {
    wakeAt: sql`now() + make_interval(secs => ${seconds})`,
    milliseconds: sql`${agents.milliseconds} + ${seconds * 1000}`,
    countFrom: turnCount(jobId),
  });
}

/** All that the choice of the next step depends on. */
interface Position {
  epoch: number;
  host: string;
  stint: number | null;
  turns: number;
  /** The last reply has a request that is not done. */
  pending: boolean;
  secondsToWait: number;
  /** False only if the job names no custom code, which lets most steps skip reading the plan. */
  mayBeCustom: boolean;
}

/** Also adds the previous step's duration to the agent's total time. */
export async function readPosition(db: Db, jobId: string, milliseconds: number): Promise<Position> {
  return only(
    await query(
      db,
      sql`
        update stint.agents agent set milliseconds = milliseconds + ${milliseconds}
        from stint.jobs job, ${turnCount(jobId)} as counted(turns)
        where agent.job_id = ${jobId} and job.id = ${jobId}
        returning job.epoch, job.host, agent.stint, counted.turns,
          (agent.plan like '%"use":%' or job.options like '%"hooks":%') as "mayBeCustom",
          greatest(0, extract(epoch from wake_at - now()))::float8 as "secondsToWait",
          exists (
            select from stint.turns turn
            where turn.job_id = ${jobId} and turn.number = counted.turns and turn.stint = agent.stint
              and requests > (
                select count(*) from stint.tool_calls
                where job_id = ${jobId} and turn = counted.turns and state = 'done')
          ) as pending`,
    ),
  );
}

/** The task under way, or the last that was done. */
export async function latestTask(db: Db, jobId: string): Promise<Task | undefined> {
  return (
    await db.select().from(tasks).where(eq(tasks.jobId, jobId)).orderBy(desc(tasks.number)).limit(1)
  )[0];
}

/** The items of a task's phase that came before it, in order. */
export function earlierItems(db: Db, { jobId, phase, number }: Task): Promise<Task[]> {
  const before = and(eq(tasks.jobId, jobId), eq(tasks.phase, phase), lt(tasks.number, number));
  return db.select().from(tasks).where(before).orderBy(tasks.number);
}

export async function insertTask(tx: Db, task: typeof tasks.$inferInsert): Promise<Task> {
  return only(await tx.insert(tasks).values(task).returning());
}

export async function updateTask(
  db: Db,
  { jobId, number }: Task,
  change: PgUpdateSetSource<typeof tasks>,
): Promise<void> {
  await db
    .update(tasks)
    .set(change)
    .where(and(eq(tasks.jobId, jobId), eq(tasks.number, number)));
}

/** Forgets the tasks that began after a turn, and opens again the one that was under way. */
export async function revertTasks(tx: Db, jobId: string, turn: number): Promise<void> {
  await tx.execute(sql`delete from stint.tasks where job_id = ${jobId} and from_turn > ${turn}`);
  await tx.execute(sql`
    update stint.tasks set done_turn = null, summary = null, next = null
    where job_id = ${jobId} and (done_turn is null or done_turn > ${turn})`);
}

/** What a person has asked for since the job was first complete, in order. */
export async function followUpsOf(db: Db, jobId: string): Promise<string[]> {
  const asked = and(eq(tasks.jobId, jobId), isNotNull(tasks.request));
  return (await db.select().from(tasks).where(asked).orderBy(tasks.number)).map(
    ({ request }) => request ?? '',
  );
}
