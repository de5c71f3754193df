import type { BatchEntry } from '../simulator/index.js';

export interface RecordedJob {
  id: string;
  kind: 'batch' | 'agent' | 'probe';
  state: 'complete' | 'running' | 'paused' | 'halted';
  /** What started it. */
  command: string;
  folder?: string;
  /** Of a batch that the checker can judge. */
  input?: string;
  /** Of any other batch: how many calls the whole of it needs. */
  calls?: number;
  /** An agent's workspace before the job. */
  before?: Record<string, string>;
}

/** manifest.json: what a release's ledger holds, and what that release said of it. */
export interface Manifest {
  jobs: RecordedJob[];
  /** The Message Batches that the provider had yet to end. */
  batches: { id: string; entries: BatchEntry[] }[];
  /** By command, the facts of what it printed. */
  readings: Record<string, string[]>;
  /** By the arguments of `stint window`, the request. */
  windows: Record<string, string>;
}
