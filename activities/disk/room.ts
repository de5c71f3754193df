import { isDiskFull, messageOf } from '../../core/errors.js';
import { withoutQuery } from '../../db/postgres/connection.js';
import type { Reason } from '../../schema/jobs/status.js';

export const DISK_FULL = 'disk-full';

/** Why a job waits, if an error is for lack of room. */
export function diskFullReason(error: unknown): Reason | null {
  const cause = withoutQuery(error);
  if (!isDiskFull(cause)) return null;
  const disk = cause === error ? 'The disk' : "Postgres's disk";
  return {
    code: DISK_FULL,
    message: `${disk} is full: ${messageOf(cause)}`,
    remedy: 'Free some space; the job then goes on by itself.',
  };
}
