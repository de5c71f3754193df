/** Names in Temporal. Queues carry the ledger's id, so that several ledgers can share a namespace. */

export function jobQueue(ledgerId: string): string {
  return `stint-${ledgerId}`;
}

/** Served only by workers that can see the host's output folders. */
export function diskQueue(ledgerId: string, host: string): string {
  return `stint-${ledgerId}-disk-${host}`;
}

export function workflowId(jobId: string): string {
  return `batch-${jobId}`;
}

/** Tells a job's workflow that the ledger has changed. */
export const WAKE_SIGNAL = 'wake';
