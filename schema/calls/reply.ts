import type { Reason } from '../jobs/status.js';
import type { Json } from '../json.js';
import type { Usage } from './prices.js';
import type { RateHeaders } from './rates.js';
import type { Window } from './window.js';

/** HTTP 200. Whether it is an answer depends on why it stopped and what it says. */
export interface Completion {
  kind: 'completion';
  text: string;
  /** Every block as it came. Absent from the built-in model. */
  content?: Content;
  stopReason: string;
  usage: Usage;
  /** Where the model ran, which can change the price. */
  geo?: string | null;
}

type Ending =
  | Completion
  /** This request will never be accepted; others may be. */
  | { kind: 'rejected'; message: string }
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

/** Makes exactly one call, and never throws for something that the endpoint did. */
export type Model = (window: Window, seconds: number) => Promise<Reply>;

export const NO_USAGE: Usage = { input: 0, cacheWrite: 0, cacheRead: 0, output: 0 };

/** HTTP 200 from something else, such as a gateway's login page. No model worked on it. */
export const NOT_THE_API: Reply = {
  kind: 'broken',
  message: 'the reply was HTTP 200 but not a Messages API message',
  notTheApi: true,
};

/** A reply's content, exactly as it came. */
export type Content = { [key: string]: Json }[];

/** How a call ended, after any retries. */
export type Outcome = Completion | { kind: 'failure'; message: string };
