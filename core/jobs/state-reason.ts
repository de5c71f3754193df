import type { JobKind, RunState } from '../../schema/jobs/status.js';
import {
  type CheckpointReport,
  type JobStatus,
  LEDGER_BEHIND,
  type Reason,
} from '../../schema/jobs/status.js';
import { KINDS } from './kinds.js';
import { isGoing } from './state.js';

interface Stored {
  kind: JobKind;
  host: string;
  halted: boolean;
  runState: RunState;
  reason: Reason | null;
}

/** `hasWorker` says whether a worker that can take the job is running. */
export function stateOf(
  job: Stored,
  report: CheckpointReport | null,
  hasWorker: boolean,
): Pick<JobStatus, 'state' | 'reason'> {
  if (job.halted) return { state: 'halted', reason: haltReason(report) };
  // A missing worker is reported ahead of every other reason for waiting, except a missing API key.
  if (hasWorker || !isGoing(job) || job.reason?.code === 'missing-key')
    return { state: job.runState, reason: job.reason };
  const { folder } = KINDS[job.kind];
  const message =
    folder === null ? 'No worker is up.' : `No worker is up on ${job.host}, which has the ${folder}.`;
  const remedy = `Run \`stint up\` or \`stint worker\`${folder === null ? '' : ' there'}.`;
  return { state: 'waiting', reason: { code: 'no-worker', message, remedy } };
}

function haltReason(report: CheckpointReport | null): Reason {
  const all = report?.discrepancies ?? [];
  const first = all.find(({ problem }) => problem === LEDGER_BEHIND) ?? all[0];
  if (first === undefined) {
    return {
      code: 'discrepancy',
      message: 'The discrepancy that halted the job has gone.',
      remedy: 'Resume the job.',
    };
  }
  const record = first.record === null ? '' : `, record ${first.record}`;
  const repair =
    report?.turn !== undefined
      ? 'Repair the job to keep a copy of the change and undo it, or add --accept to go on with it.'
      : 'Repair the job to keep a copy of the files and write them again from the database, or put them back and resume it.';
  const afterRestore = `Restore a later backup if there is one, and resume the job. Otherwise repair it: what was done since the backup is then done, and paid for, again.`;
  return {
    code: 'discrepancy',
    message: `The job has stopped, because its files are not as Stint left them: ${first.file}${record}: ${first.problem}.`,
    remedy: first.problem === LEDGER_BEHIND ? afterRestore : repair,
  };
}
