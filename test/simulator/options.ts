import type { Batch, ChooseFate } from './batches.js';
import type { Gateway } from './gateway.js';
import type { Limits } from './limits.js';
import type { Call } from './log.js';
import type { DialectName } from './openai/dialects.js';
import type { StoredFile } from './openai/files.js';
import type { Fault, Reply } from './replies.js';

/** A hook may await to hold its request open. Returning nothing leaves the default behaviour. */
// biome-ignore lint/suspicious/noConfusingVoidType: lets a hook that only waits or observes omit its return
type Hook<Input, Output> = (input: Input) => Output | undefined | void | Promise<Output | undefined | void>;

/** An exception from any function given here yields a 500, and `close()` throws it again. */
export interface SimulatorOptions {
  /** Keys that are accepted. Default: any that is not empty. */
  keys?: readonly string[];
  /** Milliseconds between the script's return and the reply. Rejections and batches skip it. */
  latency?: number | ((call: Call) => number);
  /** Sees each call that passed authentication, validation and the rate limits, batched or not. */
  script?: Hook<Call, Reply>;
  /** When false, `headers`, `body`, `request` and `text` are emptied once a call is over. */
  keepBodies?: boolean;
  /** Default: no rate limits and no rate-limit headers. */
  limits?: Limits;
  /** Replaces every model's context window, in tokens. */
  contextWindow?: number;
  /** Acts as a local server: any model, no key, only `/v1/messages`, and no thinking, cache or limits. */
  compatible?: boolean;
  /** Runs before every route but a call for a message. A fault replaces the route, so nothing is changed. */
  intercept?: Hook<{ method: string; path: string }, Fault>;
  /** Milliseconds until a new batch ends (default 50). With `'never'` it waits for `endBatch` or a cancel. */
  batchEndsAfter?: number | 'never';
  /** What becomes of each entry of a batch. Default: it is answered, or canceled if the batch was. */
  batchFate?: ChooseFate;
  /** Runs once a batch is accepted. A fault replaces only the reply, which leaves an orphan. */
  batchCreated?: Hook<Batch, Fault>;
  /** How many result lines to send before cutting a download. `batch.downloads` counts from 1. */
  cutResultsAfter?: (batch: Batch) => number | undefined;
  /** What stands in front of the API, in every protocol. */
  gateway?: Gateway;
  /** Whose Chat Completions to speak. Default: `openai`. */
  dialect?: DialectName;
  /** While true, the `llamacpp` dialect answers everything with a 503. */
  loading?: boolean;
  /** What an OpenAI batch reports between its creation and its end. Default: `in_progress`. */
  batchPhase?: 'validating' | 'in_progress' | 'finalizing';
  /** An OpenAI batch that would queue more prompt tokens than this, in all, is created and then fails. */
  batchQueueTokens?: number;
  /** An OpenAI batch writes no line for a request that expired or was cancelled. */
  omitsUntried?: boolean;
  /** Runs once an upload is stored. A fault replaces only the reply, which leaves an orphan. */
  fileCreated?: Hook<StoredFile, Fault>;
  /** Keys that Bedrock and Vertex refuse as expired, and for which no token is issued. */
  expiredKeys?: readonly string[];
  /** The life of a Google token or of temporary AWS credentials. Default: an hour. */
  tokenSeconds?: number;
}
