import type { Marks } from '../batch/origins.js';
import type { Json } from '../json.js';
import type { RecordStatus } from './status.js';

export interface SearchRequest {
  /** Words, "exact phrases", OR and -exclusions. */
  query: string;
  /** A hit must have every word. Otherwise any one will do. */
  all?: boolean;
  /** Also rank by meaning, with a local model that is fetched on first use. */
  similar?: boolean;
  /** An id, a prefix of one, or an output folder. Without it, every job is searched. */
  job?: string;
  /** With `job`: only this step's rows. */
  step?: string;
  source?: string;
  /** A conversation's whole id. */
  conversation?: string;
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

/** How much of the query a hit has: all its words, some, only its meaning, or nothing but the message before it. */
export const MATCHED = ['all', 'some', 'meaning', 'neighbour'] as const;
export type Matched = (typeof MATCHED)[number];

export interface Hit extends Marks {
  /** `group`: the summary of a conversation, or of another group of records. Its index counts groups. */
  kind: 'record' | 'group';
  job: string;
  /** The job's output folder. Null for a sample. */
  folder: string | null;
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
  matched: Matched;
  /** Empty for a field that is blank or is not searched. */
  highlights: Record<'title' | 'summary' | 'text', Segment[]>;
}

export interface ShowRequest {
  index: number;
  /** How many records to show on each side. */
  around?: number;
  /** A hit's step. Without it, the input's records. */
  step?: string;
  /** The index counts the entries of index.md, as that of a `group` hit without a step does. */
  group?: boolean;
}

export interface ShownRecord
  extends Marks,
    Pick<Hit, 'index' | 'id' | 'role' | 'time' | 'status' | 'summary'> {
  text: string;
}

/** A hit among the records around it. For an entry of index.md, they are its first members. */
export interface Shown
  extends Pick<
    Hit,
    'kind' | 'job' | 'folder' | 'step' | 'index' | 'source' | 'conversation' | 'title' | 'summary'
  > {
  /** In input order. */
  records: ShownRecord[];
  /** The nearest record that is left out on each side, if there is one. */
  previous: number | null;
  next: number | null;
}
