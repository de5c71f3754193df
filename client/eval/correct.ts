import { isDeepStrictEqual } from 'node:util';
import { usageError } from '../../core/errors.js';
import { WRONG } from '../../core/eval/truth.js';
import { shapeOf } from '../../core/eval/values.js';
import { hasResults, requireKind } from '../../core/jobs/kinds.js';
import { counted, sum } from '../../core/text/counts.js';
import { latestGeneration } from '../../db/batch/generations.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Json } from '../../schema/json.js';
import { toEdits } from '../batch/corrections.js';
import { repair } from '../jobs/control.js';
import type { Session } from '../session.js';
import { answersOf, fingerprinted } from './rows.js';
import { readSheet, sheetTruth } from './sheet.js';

/** Makes the truths in a review sheet the job's answers. Its files are written again, and later steps follow. */
export async function correctFromSheet(
  session: Session,
  jobId: string,
  { from, step }: { from: string; step?: string },
): Promise<{ corrected: number; warnings: string[] }> {
  const { db } = session.ledger;
  requireKind(await getJob(db, jobId), hasResults);
  const { revision, pass } = await answersOf(db, jobId, { step });
  if ((await latestGeneration(db, jobId))?.revisionId !== revision.id)
    throw usageError(
      'not-begun',
      `Revision ${revision.number} has not begun.`,
      `\`stint status ${jobId}\` says why.`,
    );
  const truths = sheetTruth(await readSheet(from), shapeOf(pass.brief), 'correct');
  const outputs = new Map<number, Json>();
  let unanswered = 0;
  for await (const page of fingerprinted(db, jobId, pass))
    for (const row of page) {
      const truth = truths.of({ ...row, answer: row.output });
      // A duplicate that has its own mark must not follow its original's correction.
      const mayFollow = outputs.has(row.duplicateOf ?? -1);
      if (truth === WRONG) unanswered++;
      else if (truth !== undefined && (mayFollow || !isDeepStrictEqual(truth, row.output)))
        outputs.set(row.index, truth);
    }
  const warnings = truths.finish();
  if (unanswered > 0)
    warnings.push(
      `Left as they are: ${counted(unanswered, 'row')} marked wrong, with nothing under \`truth\`.`,
    );
  const edits = await toEdits(db, jobId, pass, outputs, (problems) =>
    usageError(
      'bad-corrections',
      [`${from} cannot be accepted, and nothing has been changed:`, ...problems].join('\n  '),
      'Correct these under `truth`.',
    ),
  );
  if (edits.length > 0) await repair(session, jobId, edits);
  return { corrected: sum(edits, ({ indexes }) => indexes.length), warnings };
}
