import type { Batch, ChooseFate } from './batches.js';
import type { Limits } from './limits.js';
import type { Call } from './log.js';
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
  /** When false, `body`, `request` and `text` are emptied once a call is over. */
  keepBodies?: boolean;
  /** Default: no rate limits and no rate-limit headers. */
  limits?: Limits;
  /** Replaces every model's context window, in tokens. */
  contextWindow?: number;
  /** Acts as a local server: any model, no key, only `/v1/messages`, and no thinking, cache or limits. */
  compatible?: boolean;
  /** Runs before every route but `/v1/messages`. A fault replaces the route, so nothing is changed. */
  intercept?: Hook<{ method: string; path: string }, Fault>;
  /** Milliseconds until a new batch ends (default 50). With `'never'` it waits for `endBatch` or a cancel. */
  batchEndsAfter?: number | 'never';
  /** What becomes of each entry of a batch. Default: it is answered, or canceled if the batch was. */
  batchFate?: ChooseFate;
  /** Runs once a batch is accepted. A fault replaces only the reply, which leaves an orphan. */
  batchCreated?: Hook<Batch, Fault>;
  /** How many result lines to send before cutting a download. `batch.downloads` counts from 1. */
  cutResultsAfter?: (batch: Batch) => number | undefined;
}
