/** What comes of a call, in no provider's format. */

import type { Reason } from '../jobs/status.js';
import type { Json } from '../json.js';
import type { Usage } from './prices.js';
import type { RateHeaders } from './rates.js';
import type { Window } from './window.js';

/**
 * A reply's parts, in order. Stint reads `{type: 'text', text}` and `{type: 'tool_use', id, name, input}`.
 * A part of any other type is opaque: it is stored so that its provider can send it back.
 */
export type Content = { [key: string]: Json }[];

/** `pause_turn`: the model wants to be called again. `other` stands for any reason that Stint does not know. */
export const STOP_REASONS = [
  'end_turn',
  'tool_use',
  'max_tokens',
  'model_context_window_exceeded',
  'refusal',
  'pause_turn',
  'other',
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

/** HTTP 200. Whether it is an answer depends on why it stopped and what it says. */
export interface Completion {
  kind: 'completion';
  text: string;
  content: Content;
  stopReason: StopReason;
  /** For `other`: the reason in the provider's words. */
  stopDetail?: string;
  usage: Usage;
  /** Multiplies the price, as for a model that ran in a dearer region. */
  surcharge?: number;
  /** What the provider says that it charged, in US dollars. */
  dollars?: number;
}

/** Why a request was rejected, where the job can do something about it. */
export type RejectionCause = 'too-long' | 'schema';

type Ending =
  | Completion
  /** This request will never be accepted; others may be. */
  | { kind: 'rejected'; message: string; cause?: RejectionCause }
  /** No request will be accepted until a person acts. */
  | { kind: 'blocked'; reason: Reason }
  /** The endpoint is overloaded or away, which is no fault of this request. */
  | {
      kind: 'busy';
      message: string;
      retryAfter: number | null;
      refusal?: 'rate' | 'ramp' | 'overload';
      /** Most likely an outage, but a request that crashes the server behind a gateway looks the same. */
      fromGateway?: boolean;
    }
  /** The call broke or ran out of time. The endpoint or the request may be the cause. */
  | { kind: 'broken' | 'late'; message: string; notTheApi?: true };

export type Reply = Ending & {
  /** The model may have worked on a call that did not complete: it was late, dropped or cut off. */
  maybeBilled?: boolean;
  /** Absent when no response began. */
  rates?: RateHeaders;
};

/** How a call ended, after any retries. */
export type Outcome = Completion | { kind: 'failure'; message: string; cause?: RejectionCause };

/** Makes exactly one call, and never throws for something that the endpoint did. */
export type Model = (window: Window, seconds: number) => Promise<Reply>;

export const NO_USAGE: Usage = { input: 0, cacheWrite: 0, cacheRead: 0, output: 0 };
