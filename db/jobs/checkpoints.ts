import { and, desc, eq, gt } from 'drizzle-orm';
import { toReport } from '../../core/jobs/checkpoints.js';
import type { CheckpointReport, Findings } from '../../schema/jobs/status.js';
import { type Db, only } from '../postgres/query.js';
import { checkpoints } from '../tables/folder.js';

export async function insertCheckpoint(db: Db, jobId: string, findings: Findings): Promise<CheckpointReport> {
  return toReport(only(await db.insert(checkpoints).values({ jobId, findings }).returning()));
}

export async function getCheckpoint(db: Db, id: number): Promise<CheckpointReport> {
  return toReport(only(await db.select().from(checkpoints).where(eq(checkpoints.id, id))));
}

export async function latestCheckpoint(db: Db, jobId: string): Promise<CheckpointReport | null> {
  const ofJob = eq(checkpoints.jobId, jobId);
  const [row] = await db.select().from(checkpoints).where(ofJob).orderBy(desc(checkpoints.id)).limit(1);
  return row === undefined ? null : toReport(row);
}

export async function checkpointsAfter(db: Db, jobId: string, id: number): Promise<CheckpointReport[]> {
  const later = and(eq(checkpoints.jobId, jobId), gt(checkpoints.id, id));
  return (await db.select().from(checkpoints).where(later).orderBy(checkpoints.id)).map(toReport);
}
