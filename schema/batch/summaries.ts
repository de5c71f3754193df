/** What programs are told of a batch's estimate, sample, revisions and export. */
import type { Counts, RecordStatus } from '../jobs/status.js';
import type { Json } from '../json.js';

export const SUGGESTED_PACK = 20;

/** What is left to buy, without retries or any saving from the prompt cache. */
export interface BatchEstimate {
  records: number;
  /** Those that the ledger can answer for nothing. */
  answered: number;
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** Null when the model's price is unknown. */
  dollars: number | null;
  /** Null in batch mode. */
  seconds: number | null;
  /** In a job with steps: what had to be assumed. */
  unknown?: string;
  /** The dollars with `mode: batch`, and with a `pack` of 20, where that is much less. */
  cheaper?: { batch?: number; pack?: number };
}

export interface SampleRow {
  index: number;
  id: string | null;
  text: string;
  status: RecordStatus | 'pending';
  output: Json;
  error: string | null;
  /** What the record with the same id, or else the same text, got in the job that the sample is a trial for. */
  previous: Json;
  /** Whether a person wrote that. */
  previousCorrected: boolean;
}

export interface Sample {
  /** The last step's. */
  records: SampleRow[];
  /** In a job with steps: each one's, by its name. */
  rows?: Record<string, SampleRow[]>;
}

export interface Changes {
  added: number;
  changed: number;
  removed: number;
}

export interface RevisionSummary extends Counts {
  number: number;
  createdAt: string;
  model: string;
  /** Against the revision before; null for the first. */
  changes: Changes | null;
}

/** The size of a job's rows in the ledger, without their indexes. `text` is that of its records and windows. */
export type StoredBytes = Record<'records' | 'text' | 'calls' | 'answers', number>;

export interface PruneOptions {
  /** How many of the latest revisions stay. Default: 1. */
  keep?: number;
  /** Remove the windows of the revisions that stay, too. */
  windows?: boolean;
  /** Only say what would be removed. */
  estimate?: boolean;
}

export interface Pruned {
  job: string;
  /** How many were removed. */
  revisions: number;
  windows: number;
  before: StoredBytes;
  after: StoredBytes;
}

export interface Exported {
  job: string;
  revision: number;
  format: string;
  file: string | null;
  records: number;
  pending: number;
  columns: string[];
  warnings: string[];
}
