/** A program's own tools, checks and hooks, and what each can count on. */
import type { Effect } from '../schema/agent/tools.js';
import type { ItemValues } from '../schema/jobs/custom.js';
import type { JobStatus } from '../schema/jobs/status.js';
import type { Json } from '../schema/json.js';
import type { Schema } from './schema.js';
import type { Result } from './types.js';

type Awaitable<T> = T | Promise<T>;

interface Named {
  /** What jobs call it. */
  name: string;
  /** Seconds that one call may take: 120 unless given. Its signal is then aborted, and it counts as having thrown. */
  timeout?: number;
}

interface Signalled {
  signal: AbortSignal;
}

interface InWorkspace extends Signalled {
  /** An absolute path. */
  workspace: string;
  /** In a phase with `each`, the item under way. */
  item: ItemValues | null;
}

/** A tool for agents whose `tools` include `{ use: name }`. It runs in your process, outside the sandbox. */
export interface Tool<Input = unknown> extends Named {
  /** For the model. */
  description: string;
  /** A schema of an object. */
  input: Schema<Input>;
  /**
   * Whether a call that was interrupted may be made again. An `unsafe` one, the default, is not: a person is
   * asked. A `read-only` tool must change nothing.
   */
  effect?: Effect;
  /**
   * Returns text, or a value to be shown as JSON. Return an `Error` for a failure that had no effect; a throw
   * means that nobody knows. `key` is the same each time that one call is made again, and for no other call.
   */
  run(input: Input, context: InWorkspace & { key: string }): unknown;
}

/** Words that say what is wrong, which the model is shown, or nothing for a pass. */
type Verdict = Awaitable<string | undefined | null> | Awaitable<void>;

/**
 * A check for batches whose `checks` include `{ use: name }`. The name is part of each answer's key, so change
 * it whenever the check becomes stricter. A throw pauses the job.
 */
export interface AnswerCheck<Output = unknown> extends Named {
  /** An answer must parse, refinements included. */
  schema?: Schema<Output>;
  /** `text` is the record as the model was shown it. */
  answer?(output: Output, context: Signalled & { text: string }): Verdict;
  workspace?: never;
}

/** A check for agents whose `checks` include `{ use: name }`. A throw fails it. */
export interface WorkspaceCheck extends Named {
  workspace(context: InWorkspace): Verdict;
}

/**
 * Follows the jobs whose `hooks` include its name. For one job its calls come one at a time, in order, and at
 * least once. A call that throws is made again until it returns, and the later ones wait behind it.
 */
export interface Hook extends Named {
  /** A batch's next results, in input order. Whenever its files are written anew they begin again from 0. */
  onResults?(results: Result<Json>[], context: Signalled & { job: string; revision: number }): unknown;
  /** The job has ended, paused or halted. A stop that is over before the hook's turn comes is left out. */
  onStop?(status: JobStatus, context: Signalled): unknown;
}

export interface WorkerOptions {
  tools?: readonly Tool[];
  checks?: readonly (AnswerCheck | WorkspaceCheck)[];
  hooks?: readonly Hook[];
}

export interface Worker {
  /** Takes no more work, and resolves once the calls, tools and hooks under way have ended. */
  stop(): Promise<void>;
  /** Settles when the worker has stopped, and rejects if it was for a fault. */
  readonly stopped: Promise<void>;
}

/** Types `run` by `input`. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

/** Types `answer` by `schema`. */
export function defineCheck(check: WorkspaceCheck): WorkspaceCheck;
export function defineCheck<Output = Json>(check: AnswerCheck<Output>): NoInfer<AnswerCheck<Output>>;
export function defineCheck(check: AnswerCheck | WorkspaceCheck): AnswerCheck | WorkspaceCheck {
  return check;
}
