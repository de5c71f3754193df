/** What a program gives and gets. Nothing here may lead to a type of Postgres's, Drizzle's or Temporal's. */
import type { Writable } from 'node:stream';
import type { z } from 'zod';
import type { FleetMember } from '../schema/agent/branch.js';
import type { agentFileSchema, agentJobLimitsSchema } from '../schema/agent/job-file.js';
import type { EvalRequest, Evaluation } from '../schema/batch/evaluation.js';
import type { Exported, Pruned, PruneOptions, RevisionSummary, Sample } from '../schema/batch/summaries.js';
import type { ProviderName } from '../schema/calls/endpoint.js';
import type { limitsSchema } from '../schema/jobs/limits.js';
import type { askingSchema, Options, Reading, StepOptions, stepSchema } from '../schema/jobs/options.js';
import type { CheckpointReport, JobStatus, Result as Line } from '../schema/jobs/status.js';
import type { Schema } from './schema.js';

export interface StintOptions {
  /** In place of `process.env`, with the same variables as the command reads. */
  env?: Record<string, string | undefined>;
  /** Told of slow starts, warnings, what a job waits for, and what custom code throws. Default: stderr. */
  log?: (line: string) => void;
}

export interface Abortable {
  /** Ends the call with the signal's reason. A job that has been submitted goes on. */
  signal?: AbortSignal;
}

type Input =
  | {
      /** Files, folders and globs. */
      files: string | readonly string[];
      records?: never;
    }
  | {
      /** Each is read as a line of JSONL would be. */
      records: Iterable<string | object> | AsyncIterable<string | object>;
      files?: never;
    };

type BatchLimits = z.input<typeof limitsSchema>;
type AgentLimits = z.input<typeof agentJobLimitsSchema>;

interface BatchSettings<Output>
  extends Abortable,
    Reading,
    BatchLimits,
    Omit<z.input<typeof askingSchema>, 'schema' | 'labels' | 'steps'>,
    Pick<Options, 'endpoint' | 'notify' | 'hooks' | 'workspace'> {
  /** The output folder, which names the job: the same folder again attaches to it, or revises it. */
  out: string;
  /** The model is held to its input side, and results have its output type. */
  schema?: Schema<Output>;
  /** Names, names with descriptions, or how many to discover. */
  labels?: readonly (Output & string)[] | Record<string, string | null> | { discover: number };
  /** As in a job file, but that a step's schema may be a zod schema. */
  steps?: readonly (Omit<z.input<typeof stepSchema>, 'schema'> & {
    schema?: Schema | StepOptions['schema'];
  })[];
  /** The last step to run. */
  until?: string;
  /** A job file, which the other options override. */
  job?: string;
}

export type BatchOptions<Output = string> = Input & BatchSettings<Output>;

interface AgentSettings {
  workspace: string;
  /** Start a job of its own, although the workspace has one that has ended. */
  new?: boolean;
}

/** A job file, or its keys. */
export type AgentOptions = AgentSettings &
  (
    | (Omit<z.input<typeof agentFileSchema>, '$schema' | 'kind'> & { job?: never })
    | {
        job: string;
        provider?: ProviderName;
        model?: string;
        branch?: string | boolean;
        limits?: AgentLimits;
      }
  );

/** A line of results.jsonl, with its output parsed. `invalid`: the ledger has an answer, which the schema refuses. */
export type Result<Output = string> = Pick<
  Line,
  | 'index'
  | 'id'
  | 'source'
  | 'duplicateOf'
  | 'corrected'
  | 'earlierBrief'
  | 'from'
  | 'item'
  | 'retrieved'
  | 'key'
  | 'count'
  | 'failed'
  | 'input'
> &
  (
    | { status: 'ok' | 'duplicate'; output: Output; error: null }
    | { status: 'empty' | 'skipped'; output: null; error: null }
    | { status: 'failed' | 'invalid'; output: null; error: string }
  );

/** A control resolves once the ledger has it. `wait` then says when the job has come to rest. */
export interface Job<Limits> {
  readonly id: string;
  status(): Promise<JobStatus>;
  /** Each status that differs from the one before, until the job ends or needs a person. */
  watch(options?: Abortable): AsyncGenerator<JobStatus, void>;
  /** The last status of `watch`, whatever its state. */
  wait(options?: Abortable): Promise<JobStatus>;
  pause(): Promise<void>;
  resume(limits?: Limits): Promise<void>;
  cancel(): Promise<void>;
  /** Changes limits, and resumes nothing. Null restores a default. */
  set(limits: { [Name in keyof Limits]: Limits[Name] | null }): Promise<void>;
  /** Runs a full checkpoint, which halts the job if it fails. */
  verify(): Promise<CheckpointReport>;
  /** For a halted job: keeps a copy of what is on disk, and puts back what the ledger claims. */
  repair(): Promise<void>;
  /** Cancels the job and removes it from the ledger. Its folder stays. `force` goes on past calls in flight. */
  delete(options?: { force?: boolean }): Promise<void>;
}

export interface ResultsOptions extends Abortable {
  /** The index of the first result. */
  from?: number;
  /** False ends at the first unfinished record, instead of waiting for it. */
  follow?: boolean;
  /** The last, unless given. */
  step?: string;
  /** The latest, unless given. */
  revision?: number;
  /** Give each result the text and columns that it answers. */
  input?: boolean;
}

export interface ExportOptions extends Abortable, Pick<ResultsOptions, 'step' | 'revision'> {
  /** The path of a file or, for `files`, a folder. Or a stream, which is left open. */
  out?: string | Writable;
  /** In place of `out`: a postgres:// address, and the table to make or replace there. */
  to?: string;
  table?: string;
  /** Only the rows with one of these. */
  status?: readonly string[];
  label?: readonly string[];
  /** By default that of the file's extension, or JSONL. */
  format?: 'jsonl' | 'csv' | 'xlsx' | 'md' | 'files';
}

/** A sample that has come to rest. */
export interface SampleJob extends Sample, Pick<BatchJob, 'id' | 'eval' | 'export' | 'delete'> {
  status: JobStatus;
}

export interface BatchJob<Output = string> extends Job<BatchLimits> {
  readonly kind: 'batch';
  /** In input order, as they are answered. Throws `job-stopped` if the job comes to rest before the next one. */
  results(options?: ResultsOptions): AsyncGenerator<Result<Output>, void>;
  /** Sends the failed records again. Resolves with how many. */
  retry(limits?: BatchLimits): Promise<number>;
  /** Scores the answers against a truth, or compares them with another job's. It makes no call. */
  eval(request: EvalRequest): Promise<Evaluation>;
  /** Writes the input's columns with each row's status and output. */
  export(options: ExportOptions): Promise<Exported>;
  /** Oldest first. */
  revisions(): Promise<RevisionSummary[]>;
  /** Removes old revisions and their windows, without asking. Every answer stays. */
  prune(options?: PruneOptions): Promise<Pruned>;
  /** The agents of its agent steps. `stint.job(member.job)` gives one to guide. */
  fleet(): Promise<FleetMember[]>;
}

export interface AgentJob extends Job<AgentLimits> {
  readonly kind: 'agent';
  /** `call` is the id in `status.agent.held`, so that only a call that has been seen is decided. */
  approve(call: string): Promise<void>;
  deny(call: string, reason?: string): Promise<void>;
  /** Adds a rule, which also answers the question that the job waits on. On a complete job, starts a follow-up. */
  tell(text: string): Promise<void>;
}
