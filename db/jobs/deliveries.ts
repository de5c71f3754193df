import { and, eq, sql } from 'drizzle-orm';
import { hasFolder, kindsWhere } from '../../core/jobs/kinds.js';
import type { Db } from '../postgres/query.js';
import { deliveries } from '../tables/custom.js';
import { jobs } from '../tables/jobs.js';
import type { Job } from './jobs.js';

export type Delivery = typeof deliveries.$inferSelect;
export type Holding = Pick<Delivery, 'jobId' | 'hook'> & { holder: string };

/** The hold expires, so that a dead worker delays a hook only this long. */
const HELD_UNTIL = sql`now() + interval '6 seconds'`;

/** The jobs that use a hook, except those whose latest stop has already been delivered to it. */
export async function jobsForHook(db: Db, hook: string): Promise<Job[]> {
  const found = await db
    .select()
    .from(jobs)
    .where(sql`
      ${jobs.kind} in ${kindsWhere(hasFolder)} and ${jobs.options} like '%"hooks":[%' and not exists (
        select from stint.deliveries
        where job_id = "jobs".id and hook = ${hook} and (epoch = "jobs".epoch or due_at > now()))
      and position(${JSON.stringify(hook)} in ${jobs.options}) > 0`)
    .orderBy(jobs.createdAt);
  return found.filter((job) => job.options.hooks?.includes(hook));
}

export function deliveriesOf(db: Db, jobId: string): Promise<Delivery[]> {
  return db.select().from(deliveries).where(eq(deliveries.jobId, jobId));
}

/** Undefined if another worker holds it, or its next try is not yet due. */
export async function holdDelivery(db: Db, holding: Holding): Promise<Delivery | undefined> {
  const [held] = await db
    .insert(deliveries)
    .values({ ...holding, dueAt: HELD_UNTIL })
    .onConflictDoUpdate({
      target: [deliveries.jobId, deliveries.hook],
      set: { holder: holding.holder, dueAt: HELD_UNTIL },
      setWhere: sql`${deliveries.dueAt} <= now()`,
    })
    .returning();
  return held;
}

function isHeld({ jobId, hook, holder }: Holding) {
  return and(eq(deliveries.jobId, jobId), eq(deliveries.hook, hook), eq(deliveries.holder, holder));
}

/** Renews the hold, with whatever has been delivered. False if it has been taken over. */
export async function advanceDelivery(
  db: Db,
  holding: Holding,
  progress: Partial<Pick<Delivery, 'generationId' | 'cursor' | 'epoch' | 'failures'>> = {},
): Promise<boolean> {
  const changed = await db
    .update(deliveries)
    .set({ ...progress, dueAt: HELD_UNTIL })
    .where(isHeld(holding));
  return changed.rowCount === 1;
}

/** After a failure the next try waits: a second at first, and a minute at most. */
export async function releaseDelivery(db: Db, holding: Holding, failed: boolean): Promise<void> {
  const backOff = {
    failures: sql`${deliveries.failures} + 1`,
    dueAt: sql`now() + make_interval(secs => least(60, 2 ^ least(${deliveries.failures}, 6)))`,
  };
  await db
    .update(deliveries)
    .set({ holder: null, dueAt: sql`now()`, ...(failed && backOff) })
    .where(isHeld(holding));
}
