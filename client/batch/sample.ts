import { latestRevision } from '../../db/batch/passes.js';
import { readSample, type SampleRow } from '../../db/batch/samples.js';
import { getJob, jobAt } from '../../db/jobs/jobs.js';
import type { Session } from '../session.js';

export type { SampleRow };

/** A sample's answers, beside those of the latest revision in the folder that it is a trial for. */
export async function sampleAnswers(session: Session, jobId: string): Promise<SampleRow[]> {
  const { db } = session.ledger;
  const { host, out } = await getJob(db, jobId);
  const owner = await jobAt(db, host, out);
  const previous = owner && (await latestRevision(db, owner.id)).records.id;
  return readSample(db, jobId, (await latestRevision(db, jobId)).records.id, previous ?? null);
}
