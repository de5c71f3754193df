import type { Marks } from '../batch/origins.js';
import type { Json } from '../json.js';
import type { RecordStatus } from './status.js';

export interface SearchRequest {
  /** Words, "exact phrases", OR and -exclusions. */
  query: string;
  /** An id, a prefix of one, or an output folder. Without it, every job is searched. */
  job?: string;
  /** With `job`: only this step's rows. */
  step?: string;
  source?: string;
  role?: string;
  /** A year, a month, a day or a time. Both ends are included. */
  since?: string;
  until?: string;
  limit?: number;
}

export interface Segment {
  text: string;
  match: boolean;
}

export interface Hit extends Marks {
  /** `group`: the summary of a conversation, or of another group of records. Its index counts groups. */
  kind: 'record' | 'group';
  job: string;
  /** Null unless the job has steps. */
  step: string | null;
  index: number;
  id: string | null;
  source: string;
  conversation: string | null;
  title: string | null;
  role: string | null;
  time: string | null;
  status: RecordStatus | 'pending';
  /** The record's output, as in results.jsonl. */
  summary: Json;
  /** Comparable only within one search. */
  rank: number;
  /** Empty for a field that is blank or is not searched. */
  highlights: Record<'title' | 'summary' | 'text', Segment[]>;
}
