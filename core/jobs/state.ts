import type { JobStatus } from '../../schema/jobs/status.js';

/** Whether nothing more will happen without a person. */
export function isAtRest({ state, reason, settled }: JobStatus): boolean {
  if (state === 'waiting') return reason?.code === 'missing-key';
  return state !== 'running' && settled;
}

export function hasFailures({ failed, groups }: JobStatus): boolean {
  return failed + (groups?.failed ?? 0) > 0;
}
