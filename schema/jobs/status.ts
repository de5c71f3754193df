import type { AgentStatus } from '../agent/status.js';
import type { Marks } from '../batch/origins.js';
import type { TextRange } from '../batch/question.js';
import type { Mode, ShipmentStatus } from '../batch/shipment.js';
import type { GroupFields } from '../batch/steps.js';
import type { ProviderName } from '../calls/endpoint.js';
import type { Usage } from '../calls/prices.js';
import type { Throttle } from '../calls/rates.js';
import type { Json } from '../json.js';

export const JOB_KINDS = ['batch', 'sample', 'agent', 'probe', 'question'] as const;
export type JobKind = (typeof JOB_KINDS)[number];

export const JOB_STATES = [
  'running',
  'waiting',
  'paused',
  'halted',
  'cancelled',
  'complete',
  'failed',
] as const;
export type JobState = (typeof JOB_STATES)[number];

/** What the job is doing, or would be if it were not halted. Only an agent fails; a batch's records do. */
export type RunState = Exclude<JobState, 'halted'>;

/** Why a job is waiting, paused or halted. Never holds a record's text. */
export interface Reason {
  code: string;
  message: string;
  remedy: string;
}

export const RECORD_STATUSES = ['ok', 'duplicate', 'empty', 'skipped', 'failed'] as const;
export type RecordStatus = (typeof RECORD_STATUSES)[number];

export type Counts = Record<RecordStatus, number> & { total: number; done: number };

/** A line of results.jsonl. */
export interface Result extends Marks, Partial<GroupFields> {
  index: number;
  id: string | null;
  source: string;
  status: RecordStatus;
  output: Json;
  duplicateOf: number | null;
  error: string | null;
  /** In a job with steps: the rows of the step before that it came from, or the records for the first step. */
  from?: number[];
  /** After `each`. */
  item?: Json;
  /** With `retrieve`: the parts of the record that were sent, as offsets in its text. */
  retrieved?: TextRange[];
  /** Only where a program asks for it, and never in a file. */
  input?: { text: string; fields: Record<string, Json> };
}

export interface FailureCause {
  step?: string;
  error: string;
  count: number;
  /** The lowest index that failed this way. */
  first: number;
}

export interface Discrepancy {
  /** Relative to the output folder; `ledger` when the ledger disagrees with itself. */
  file: string;
  record: number | null;
  problem: string;
  claimed: string;
  found: string;
}

/** The problem of a disk that shows work of which the ledger knows nothing. */
export const LEDGER_BEHIND =
  'the ledger is behind the disk, as it is once Postgres is restored from an older backup';

export type Trigger = 'start' | 'resume' | 'audit' | 'periodic' | 'publish' | 'rewrite' | 'final' | 'verify';

export interface Findings {
  trigger: Trigger;
  /** For an agent, which has no records: the turn whose snapshot the disk was compared with. */
  turn?: number;
  /** How many records the ledger claims are on disk. */
  cursor: number;
  total: number;
  /** The last whole line of results.jsonl, shortened. */
  lastLine: string | null;
  /** Bytes past the cursor that a crash left and publishing will write over. */
  tornBytes: number;
  discrepancies: Discrepancy[];
}

export interface CheckpointReport extends Findings {
  id: number;
  time: string;
  ok: boolean;
  /** "ready to resume from record N", "all N records are on disk" or "halted". */
  verdict: string;
}

/** What a job has used, over all its revisions. */
export interface Spend {
  /** US dollars. Null when the price of the job's model is unknown. */
  dollars: number | null;
  /** The part of `dollars` that is the worst case of calls whose outcome is unknown. */
  assumed: number;
  calls: number;
  /** Calls to a model with no known price, which `dollars` leaves out. */
  unpricedCalls: number;
  /** Calls that read from the prompt cache. */
  cacheHits: number;
  tokens: Usage;
}

export interface StepStatus extends Counts {
  name: string;
  model: string;
  /** `waiting`: its rows are not known until the step before is done. */
  state: 'waiting' | 'running' | 'done';
}

export interface JobStatus extends Counts {
  id: string;
  kind: JobKind;
  /** Its name in Temporal. */
  workflowId: string;
  /** For an agent, whose counts are of phases. */
  agent: AgentStatus | null;
  state: JobState;
  reason: Reason | null;
  /** False until calls in flight have landed and the folder shows this state. */
  settled: boolean;
  out: string;
  revision: number;
  provider: ProviderName;
  model: string;
  endpoint: string;
  /** The most calls in flight, as set or as it has grown. */
  concurrency: number;
  /** The limit that calls are waiting for, if one is what sets the pace. */
  throttle: Throttle | null;
  mode: Mode;
  /** Those at the provider. While there are any, `rate` and `secondsLeft` are null. */
  shipments: ShipmentStatus[];
  spend: Spend;
  /** US dollars. */
  budget: number | null;
  /** How many records are on disk. */
  cursor: number;
  /** The entries of index.md, once the records are done. */
  groups: Counts | null;
  /** The pass being worked on, when it is not the records themselves. */
  pass: ({ kind: 'retry' | 'groups' | 'step' } & Counts) | null;
  /** Null unless the job has steps. The job's own counts are those of its input's records. */
  steps: StepStatus[] | null;
  /** Records a second, recently. */
  rate: number | null;
  secondsLeft: number | null;
  checkpoint: CheckpointReport | null;
  createdAt: string;
}

/** `usage`: the caller can fix it (exit 2). `service`: Stint or something that it runs on failed (exit 1). */
export type ErrorKind = 'usage' | 'service';
