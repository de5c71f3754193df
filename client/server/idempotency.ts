import { usageError } from '../../core/errors.js';
import { insertKey, lockKey } from '../../db/jobs/idempotency.js';
import type { Session } from '../session.js';

export interface Started {
  jobId: string;
  warnings: string[];
}

interface Idempotency {
  key: string;
  /** Equal for two requests exactly when one repeats the other. */
  digest: Buffer;
}

/**
 * Starts a job unless its key has started one. The key and the job are one transaction, so a crash leaves both
 * or neither, and a repeat that comes meanwhile, to any server, waits to see which.
 */
export function once(
  session: Session,
  { key, digest }: Idempotency,
  start: (session: Session) => Promise<Started>,
): Promise<Started & { isRepeat: boolean }> {
  return session.atomically(async (within) => {
    const tx = within.ledger.db;
    const first = await lockKey(tx, key);
    if (first === undefined) {
      const { jobId, warnings } = await start(within);
      await insertKey(tx, { key, digest, jobId, warnings });
      return { jobId, warnings, isRepeat: false };
    }
    if (first.digest.equals(digest)) return { jobId: first.jobId, warnings: first.warnings, isRepeat: true };
    throw usageError(
      'key-reused',
      `That idempotency key started job ${first.jobId}, with a different request.`,
      'Send the same request again, or give this one a key of its own.',
    );
  });
}
