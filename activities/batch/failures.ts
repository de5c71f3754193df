/** When every record fails, the cause is seldom in the records, and only a person can find it. */

import { TOO_LONG_REMEDY } from '../../core/answers/stop-reasons.js';
import { count } from '../../core/text/counts.js';
import { type Failures, notePause, readFailures } from '../../db/batch/failures.js';
import { getPass, type Pass } from '../../db/batch/passes.js';
import { inEpoch, pauseJob } from '../../db/jobs/jobs.js';
import type { Ledger } from '../../db/postgres/query.js';
import type { Reason } from '../../schema/jobs/status.js';

const LONG_RUN = 50;
/** In a small job half of the records are a run, and at least this many: fewer if the endpoint refused them all. */
const SHORTEST_RUN = { answers: 10, refusals: 3 };
const FAILURES_PER_SUCCESS = 9;

/**
 * Pauses a job over a run of failures, or once if nearly all have failed. It does not pause
 * again before an answer has passed, since the person who resumed it has seen them. A retry is expected to fail.
 */
export async function pauseIfFailing(
  ledger: Ledger,
  { jobId, epoch, passId }: { jobId: string; epoch: number; passId: number },
): Promise<boolean> {
  const pass = await getPass(ledger.db, passId);
  if (pass.kind === 'retry' || !mayBeFailing(pass)) return false;
  const failures = await readFailures(ledger.db, jobId, pass);
  const reason = pass.step > 0 && failures.hasPaused ? null : reasonFor(pass, failures);
  if (reason === null) return false;
  return ledger.transaction(async (tx) => {
    if (!(await pauseJob(tx, jobId, reason, inEpoch(epoch)))) return false;
    await notePause(tx, jobId, passId);
    return true;
  });
}

/** From the pass's own counts, so that a stray failure costs no reading of its records. */
function mayBeFailing({ failedInARow, failed, ok, reused }: Pass): boolean {
  if (failedInARow === null) return false;
  const answered = ok - reused;
  const isRun = failedInARow >= Math.min(LONG_RUN, Math.max(SHORTEST_RUN.refusals, answered));
  return isRun || failed >= Math.max(LONG_RUN, FAILURES_PER_SUCCESS * answered);
}

function reasonFor(pass: Pass, failures: Failures): Reason | null {
  const { repeats, stragglers, pending, hasPaused } = failures;
  // The failures of the last revision, and those of a shipment, are sent again one after another.
  const [failed, run] = [failures.failed - repeats, (pass.failedInARow ?? 0) - repeats - stragglers];
  const answered = pass.ok - pass.reused;
  const remedy =
    'The status of the job gives the cause. Remove it and resume the job, which sends the failed records again.';
  if (!hasPaused && failed >= Math.max(LONG_RUN, FAILURES_PER_SUCCESS * answered)) {
    const message = `${count(failed)} of the ${count(failed + answered)} records that were sent have failed.`;
    return { code: 'early-failures', message, remedy };
  }
  const isRefused = /^[45]\d\d\b/.test(failures.commonest) && !failures.commonest.endsWith(TOO_LONG_REMEDY);
  const least = isRefused && pass.ok + pending === 0 ? SHORTEST_RUN.refusals : SHORTEST_RUN.answers;
  if (run < Math.min(LONG_RUN, Math.max(least, (answered + failed + pending) / 2))) return null;
  return { code: 'repeated-failures', message: `The last ${count(run)} records have all failed.`, remedy };
}
