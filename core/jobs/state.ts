import type { JobStatus, RunState } from '../../schema/jobs/status.js';
import { sum } from '../text/counts.js';

/** Whether nothing more will happen without a person. */
export function isAtRest({ state, reason, settled }: JobStatus): boolean {
  if (state === 'waiting') return reason?.code === 'missing-key';
  return state !== 'running' && settled;
}

export function failuresOf({ failed, groups, steps }: JobStatus): number {
  return steps === null ? failed + (groups?.failed ?? 0) : sum(steps, (step) => step.failed);
}

export function hasFailures(status: JobStatus): boolean {
  return failuresOf(status) > 0;
}

type Stored = { halted: boolean; runState: RunState };

/** Whether the job is neither halted, nor stopped by a person, nor over. */
export function isGoing({ halted, runState }: Stored): boolean {
  return !halted && (runState === 'running' || runState === 'waiting');
}

/** Whether a stint of this epoch may make calls. This is what keeps work off unchecked state. */
export function isCleared(job: Stored & { epoch: number; checkedEpoch: number }, epoch: number): boolean {
  return isGoing(job) && job.epoch === epoch && job.checkedEpoch === epoch;
}
