import { getJob, jobAt } from '../db/jobs.js';
import { latestRevision } from '../db/passes.js';
import { readSample, type SampleRow } from '../db/samples.js';
import type { Session } from './session.js';

export type { SampleRow };

/** A sample's answers, beside those of the latest revision in the folder that it is a trial for. */
export async function sampleAnswers(session: Session, jobId: string): Promise<SampleRow[]> {
  const { db } = session.ledger;
  const { host, out } = await getJob(db, jobId);
  const owner = await jobAt(db, host, out);
  const previous = owner && (await latestRevision(db, owner.id)).records.id;
  return readSample(db, jobId, (await latestRevision(db, jobId)).records.id, previous ?? null);
}
