/** A probe is a pass whose records are trials. Its result is worked out from their answers, and never stored. */
import { and, desc, eq, type SQL, sql } from 'drizzle-orm';
import type { Brief } from '../../schema/batch/brief.js';
import type { Tried } from '../../schema/probe/result.js';
import type { Job } from '../jobs/jobs.js';
import { type Db, only, query } from '../postgres/query.js';
import { blocks, jobs, passes, revisions } from '../tables/jobs.js';
import type { Pass } from './passes.js';
import { OUTPUT } from './results.js';

export interface Probe {
  job: Job;
  pass: Pass;
}

/** Newest first. */
function probesWhere(db: Db, condition: SQL): Promise<Probe[]> {
  return db
    .select({ job: jobs, pass: passes })
    .from(jobs)
    .innerJoin(revisions, eq(revisions.jobId, jobs.id))
    .innerJoin(passes, eq(passes.revisionId, revisions.id))
    .where(and(eq(jobs.kind, 'probe'), condition))
    .orderBy(desc(jobs.createdAt));
}

export async function probeWithDigest(db: Db, digest: Buffer): Promise<Probe | undefined> {
  return (await probesWhere(db, eq(revisions.digest, digest)))[0];
}

/** The complete probes of a model at an endpoint, newest first. */
export async function probesOf(
  db: Db,
  { model, endpoint }: Pick<Brief, 'model' | 'endpoint'>,
): Promise<Probe[]> {
  const complete = await probesWhere(db, eq(jobs.runState, 'complete'));
  return complete.filter(({ pass: { brief } }) => brief.model === model && brief.endpoint === endpoint);
}

export async function readFiller(db: Db, jobId: string, hash: string): Promise<string> {
  const named = and(eq(blocks.jobId, jobId), eq(blocks.hash, Buffer.from(hash, 'hex')));
  return only(await db.select().from(blocks).where(named)).text;
}

export async function readTrials(db: Db, passId: number): Promise<Tried[]> {
  const rows = await query<{ fields: string; status: string; output: string | null }>(
    db,
    sql`select fields, status, ${OUTPUT} as output from stint.records record where pass_id = ${passId} order by index`,
  );
  return rows.map(({ fields, status, output }) => ({
    ...JSON.parse(fields),
    outcome: output === null ? status : JSON.parse(output),
  }));
}
