import { usageError } from '../../core/errors.js';
import { KINDS } from '../../core/jobs/kinds.js';
import { latestRevision, publishedPasses } from '../../db/batch/passes.js';
import { readSample } from '../../db/batch/samples.js';
import { getJob, jobAt } from '../../db/jobs/jobs.js';
import type { Sample, SampleRow } from '../../schema/batch/summaries.js';
import type { Session } from '../session.js';

/** Each step's answers in a sample, beside those of the latest revision in the folder that it is a trial for. */
export async function sampleAnswers(
  session: Session,
  jobId: string,
): Promise<{ step: string | null; records: SampleRow[] }[]> {
  const { db } = session.ledger;
  const { host, out, kind: jobKind } = await getJob(db, jobId);
  if (!KINDS[jobKind].isPreview)
    throw usageError('wrong-kind', `Job ${jobId} is not a sample.`, 'Read its results.');
  const owner = await jobAt(db, host, out);
  const previous = owner && (await latestRevision(db, owner.id)).records;
  const steps = [];
  for (const { id, name, kind } of publishedPasses(await latestRevision(db, jobId))) {
    const other = kind === 'records' && previous?.name === name ? previous.id : null;
    steps.push({ step: name, records: await readSample(db, jobId, id, other) });
  }
  return steps;
}

export function sampleOf(steps: { step: string | null; records: SampleRow[] }[]): Sample {
  const named = steps.flatMap(({ step, records }) => (step === null ? [] : [[step, records]]));
  return {
    records: steps.at(-1)?.records ?? [],
    ...(named.length > 0 && { rows: Object.fromEntries(named) }),
  };
}
