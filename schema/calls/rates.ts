/** Rate limits: what an endpoint says of them, and the state that workers share. Times are epoch milliseconds. */

/** `tokens` is input and output together, which is how a workspace's own limit is reported. */
export const RESOURCES = ['requests', 'inputTokens', 'outputTokens', 'tokens'] as const;
export type Resource = (typeof RESOURCES)[number];
export type Amounts = Record<Resource, number>;

export const RESOURCE_NAMES: Record<Resource, string> = {
  requests: 'requests',
  inputTokens: 'input tokens',
  outputTokens: 'output tokens',
  tokens: 'tokens',
};

/** The rate-limit headers of one response. */
export interface RateHeaders {
  organisation: string | null;
  buckets: Partial<Record<Resource, { perMinute: number; remaining: number; secondsToFull: number | null }>>;
  /** `tokens` is charged for the whole prompt, cached or not, and for the output limit in place of the output. */
  countsRequestedTokens?: boolean;
}

/** What calls are waiting for. `refusals`: the endpoint refuses calls without naming a limit. */
export interface Throttle {
  limit: Resource | 'refusals' | 'budget';
  owner: 'account' | 'job';
  perMinute: number | null;
}

export interface Bucket {
  perMinute: number;
  /** Below zero when calls are booked ahead. */
  level: number;
  /** What the endpoint last said it had in store, less a cushion. It is used up, and never refills. */
  surplus: number;
  /** All that was ever taken, so that a header can be corrected for the calls that followed it. */
  taken: number;
}

/** A pace found by trial, for limits that no header describes. */
export interface AdaptiveRate {
  perMinute: number;
  level: number;
  /** Tallies with no refusal since the pace was last cut. */
  calm: number;
  /** The endpoint complained of acceleration, so until then the pace grows slowly. */
  gentleUntil: number;
}

/** What may still be sent: to one model on one account, or by one job under its own ceilings. */
export interface Allowance {
  at: number;
  buckets: Partial<Record<Resource, Bucket>>;
  /** The endpoint's buckets hold about a second's worth, not a minute's. */
  shallow: boolean;
  /** The part of each limit that is used. Refusals lower it: other programs share the account. */
  portion: number;
  /** Refusals of calls booked before this are old news. */
  slowedAt: number;
  cutAt: number;
  heldUntil: number;
  adaptive: AdaptiveRate | null;
  tally: { since: number; accepted: number; refused: number; retryAfter: number };
  /** Both fade over a minute. */
  recent: { accepted: number; seconds: number };
}
