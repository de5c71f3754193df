import { eq } from 'drizzle-orm';
import type { LabelSet } from '../../schema/batch/steps.js';
import type { Db } from '../postgres/query.js';
import { labelSets } from '../tables/jobs.js';

/** By the name of their step. */
export async function readLabelSets(db: Db, jobId: string): Promise<Map<string, LabelSet>> {
  const rows = await db.select().from(labelSets).where(eq(labelSets.jobId, jobId)).orderBy(labelSets.step);
  return new Map(rows.map(({ step, set }) => [step, set]));
}

export async function saveLabelSet(db: Db, jobId: string, step: string, set: LabelSet): Promise<void> {
  await db
    .insert(labelSets)
    .values({ jobId, step, set })
    .onConflictDoUpdate({ target: [labelSets.jobId, labelSets.step], set: { set } });
}
