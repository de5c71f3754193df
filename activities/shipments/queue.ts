/**
 * OpenAI limits the tokens that an account has queued, and fails a batch that would pass the limit. A job that
 * meets it sends one shipment at a time, and halves them until they fit. A worker that restarts learns this again,
 * which costs nothing, since a failed batch is not billed.
 */
import QuickLRU from 'quick-lru';
import type { Shipment } from '../../db/shipments/shipments.js';

/** Smaller shipments, each of which may take a day, are not worth sending. */
const LEAST_REQUESTS = 10;

interface QueueLimit {
  mostRequests: number;
  /** The last shipment that was sent with no other open. Only its failure shows that the size is too large. */
  sentAlone?: number;
}

const limits = new QuickLRU<string, QueueLimit>({ maxSize: 1000 });

export function queueLimitOf(jobId: string): QueueLimit | undefined {
  return limits.get(jobId);
}

/** False if sending less cannot help, so that the job must pause. */
export function sendLess({ id, jobId, requests }: Shipment): boolean {
  const limit = limits.get(jobId) ?? { mostRequests: Number.POSITIVE_INFINITY };
  if (limit.sentAlone === id) limit.mostRequests = Math.ceil(requests / 2);
  const canGoOn = limit.mostRequests >= LEAST_REQUESTS;
  if (canGoOn) limits.set(jobId, limit);
  else limits.delete(jobId);
  return canGoOn;
}
