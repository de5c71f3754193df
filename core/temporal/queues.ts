/** Names in Temporal. Queues carry the ledger's id, so that several ledgers can share a namespace. */

import type { JobKind } from '../../schema/jobs/status.js';

export function jobQueue(ledgerId: string): string {
  return `stint-${ledgerId}`;
}

/** Polled only by workers that can see the host's output folders. */
export function diskQueue(ledgerId: string, host: string): string {
  return `stint-${ledgerId}-disk-${host}`;
}

/** Polled by one worker alone, for its stints of batches that several workers share. */
export function workerQueue(ledgerId: string, worker: string): string {
  return `stint-${ledgerId}-worker-${worker}`;
}

/** As in `batch-tickets-ece6aaf63e0a`, for a job whose folder is `tickets`. It needs no escaping in a URL. */
export function workflowIdFor({ id, kind, out }: { id: string; kind: JobKind; out: string }): string {
  const folder = out.slice(out.lastIndexOf('/') + 1).replace(id, '');
  const letters = folder.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return [kind, ...(letters.slice(0, 40).match(/[a-z0-9]+/g) ?? []), id].join('-');
}

/** Tells a job's workflow that the ledger has changed. */
export const WAKE_SIGNAL = 'wake';

interface WakeOrder {
  workflowId: string;
  taskQueue: string;
  args: [jobId: string];
  signal: string;
  signalArgs: [];
  workflowTaskTimeout: number;
}

/** For `signalWithStart`: wakes a job's workflow, or starts one if it has ended or been lost. */
export function wakeOrder(ledgerId: string, job: { id: string; workflowId: string }): WakeOrder {
  return {
    workflowId: job.workflowId,
    taskQueue: jobQueue(ledgerId),
    args: [job.id],
    signal: WAKE_SIGNAL,
    signalArgs: [],
    // Limits how long the job stalls when a worker dies or freezes during a workflow task.
    workflowTaskTimeout: 5000,
  };
}
