/** What a provider supplies. Only `connect` may load an SDK, since every command loads the rest. */

import type { Env } from '../core/environment/settings.js';
import type { JsonSchema } from '../schema/batch/brief.js';
import type { Effort } from '../schema/calls/effort.js';
import type { Access, EnvVariables } from '../schema/calls/endpoint.js';
import type { Price } from '../schema/calls/prices.js';
import type { Prompt, ToolSpec } from '../schema/calls/prompt.js';
import type { Content, Model, Reply } from '../schema/calls/reply.js';
import type { Window } from '../schema/calls/window.js';
import type { Verdict } from '../schema/finding.js';
import type { Options } from '../schema/jobs/options.js';
import type { Json } from '../schema/json.js';

export interface Provider {
  /** The variable that names another endpoint, and the credentials in words, for messages. */
  urlVariable: string;
  credentialsName: string;
  /** Null if it depends on a variable, such as a region, that is not set. */
  defaultEndpoint(env: Env): string | null;
  /** The variables that `connect` needs. Null if the environment has no credentials. */
  credentialsFrom(env: Env, endpoint: string): EnvVariables | null;
  /** Whether the endpoint is a paid service, which takes no call without credentials. */
  isHosted(endpoint: string): boolean;
  /** Null if the user must name the model. */
  defaultModels: { batch: string; agent: string } | null;
  /** The list price, or null if it is unknown. */
  priceOf(model: string, endpoint: string): Price | null;
  /** What a new account may use of the hosted service, for estimates. */
  startingLimits?: Pick<Options, 'requestsPerMinute' | 'inputTokensPerMinute' | 'outputTokensPerMinute'>;
  hasBatches: boolean;
  protocol: Protocol;
  connect(access: Access): Promise<Connection>;
}

/** A wire format, and what its models accept. Several providers can share one. */
export interface Protocol {
  encode(prompt: Prompt, endpoint: string): Window;
  /** These read back the `tools` and `reply` blocks of a window. Null if a block is in another format. */
  toolsIn(block: Json): ToolSpec[] | null;
  contentIn(block: Json): Content | null;
  takesEffort(model: string): boolean;
  /** How much the model really thinks when it is asked for this effort. */
  effortUsed(model: string, effort: Effort): Effort;
  agentEffort(model: string): Effort;
  /** Whether an agent's rules can go in system messages, given the stint's replies so far. */
  takesSystemMessages(model: string, endpoint: string, replies: Content[]): boolean;
  /** The most records whose schemas the server can enforce in one request. */
  mostPacked(schema: JsonSchema | null): number;
}

/** A client for one endpoint, which holds its credentials. */
export interface Connection {
  send: Model;
  /** `model` is for error messages. */
  batches?(model: string): BatchApi;
  /** Further lines for `stint doctor --live`, by name. They may throw a `ProviderError`. */
  liveChecks?(window: Window): Record<string, LiveCheck>;
}

export interface LiveCheck {
  run(): Promise<Verdict>;
  /** What it means for a job if the check fails. */
  consequence: string;
}

/** A provider's half-price batches. Every method throws a `ProviderError` for what the endpoint did. */
export interface BatchApi {
  /** Throws unless the routes are there and accept the credentials. */
  checkAccess(): Promise<void>;
  create(requests: BatchRequest[], nonce: string): Promise<RemoteBatch>;
  retrieve(id: string): Promise<RemoteBatch>;
  cancel(id: string): Promise<unknown>;
  /** Newest first. */
  list(): AsyncGenerator<RemoteBatch>;
  results(id: string, stop?: AbortSignal): AsyncGenerator<BatchResult>;
  /** Deletes what the provider keeps of a batch that has been collected. It never throws. */
  discard?(id: string): Promise<void>;
}

export interface BatchRequest {
  id: string;
  body: Json;
}

export interface RemoteBatch {
  id: string;
  state: 'running' | 'cancelling' | 'ended';
  /** Epoch milliseconds. */
  createdAt: number;
  requests: number;
  /** The nonce that it was created with, or empty. Absent if the provider keeps none. */
  nonce?: string;
  /** Set if requests that were never tried may have no result: how many results there must be. */
  leastResults?: number;
  /** The provider took the batch and then refused it whole, so nothing was billed. */
  failure?: { said: string; isQueueFull: boolean };
}

/** The reply is null for a request that expired or was cancelled, and so was neither tried nor billed. */
export interface BatchResult {
  id: string;
  reply: Reply | null;
}
