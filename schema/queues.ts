/** Names in Temporal. Queues carry the ledger's id, so that several ledgers can share a namespace. */
import type { JobKind } from './status.js';

export function jobQueue(ledgerId: string): string {
  return `stint-${ledgerId}`;
}

/** Served only by workers that can see the host's output folders. */
export function diskQueue(ledgerId: string, host: string): string {
  return `stint-${ledgerId}-disk-${host}`;
}

export function workflowType(kind: JobKind): string {
  return kind === 'agent' ? 'agent' : 'batch';
}

export function workflowId({ id, kind }: { id: string; kind: JobKind }): string {
  return `${workflowType(kind)}-${id}`;
}

/** Tells a job's workflow that the ledger has changed. */
export const WAKE_SIGNAL = 'wake';

export interface WakeOrder {
  workflowId: string;
  taskQueue: string;
  args: [jobId: string];
  signal: string;
  signalArgs: [];
  workflowTaskTimeout: number;
}

/** For `signalWithStart`: wakes a job's workflow, or starts one if it has ended or been lost. */
export function wakeOrder(ledgerId: string, job: { id: string; kind: JobKind }): WakeOrder {
  return {
    workflowId: workflowId(job),
    taskQueue: jobQueue(ledgerId),
    args: [job.id],
    signal: WAKE_SIGNAL,
    signalArgs: [],
    // How long a task that a dead or frozen worker took holds the job up.
    workflowTaskTimeout: 5000,
  };
}
