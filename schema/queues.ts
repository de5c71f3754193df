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

export const BATCH_WORKFLOW = 'batch';

export interface WakeOrder {
  workflowId: string;
  taskQueue: string;
  args: [jobId: string];
  signal: string;
  signalArgs: [];
  workflowTaskTimeout: number;
}

/** For `signalWithStart`: wakes a job's workflow, or starts one if it has ended or been lost. */
export function wakeOrder(ledgerId: string, jobId: string): WakeOrder {
  return {
    workflowId: workflowId(jobId),
    taskQueue: jobQueue(ledgerId),
    args: [jobId],
    signal: WAKE_SIGNAL,
    signalArgs: [],
    // How long a task that a dead or frozen worker took holds the job up.
    workflowTaskTimeout: 5000,
  };
}
