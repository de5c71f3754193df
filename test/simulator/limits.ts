import { type ErrorReply, errors, type HeaderMap } from './errors.js';

/** Applied to each key and model apart. A rate that is left out is unlimited, and has no headers. */
export interface Limits {
  requestsPerMinute?: number;
  inputTokensPerMinute?: number;
  outputTokensPerMinute?: number;
  /** OpenAI's one bucket, for the prompt and the output limit together. Default: `inputTokensPerMinute`. */
  tokensPerMinute?: number;
  /** A workspace's limit on input and output together. It is reported, and not enforced. */
  workspaceTokensPerMinute?: number;
  /** Buckets begin to fill at the first call, which is therefore refused. */
  startEmpty?: boolean;
  /** How many seconds of its rate a bucket holds: 60 by default, 1 for limits enforced per second. */
  burstSeconds?: number;
  /** Each window (a minute by default) admits `step` more requests than the busiest of the last ten. */
  ramp?: { step: number; windowMs?: number };
}

export const tiers = {
  start: { requestsPerMinute: 4_000, inputTokensPerMinute: 2_000_000, outputTokensPerMinute: 400_000 },
  build: { requestsPerMinute: 10_000, inputTokensPerMinute: 5_000_000, outputTokensPerMinute: 1_000_000 },
  scale: { requestsPerMinute: 13_000, inputTokensPerMinute: 10_000_000, outputTokensPerMinute: 2_000_000 },
} as const satisfies Record<string, Limits>;

const RATES = {
  requests: 'requestsPerMinute',
  'input-tokens': 'inputTokensPerMinute',
  'output-tokens': 'outputTokensPerMinute',
} as const;
type Resource = keyof typeof RATES;
const RESOURCES = Object.keys(RATES) as Resource[];
const MINUTE = 60_000;
const RAMP_MEMORY = 10;

interface Bucket {
  perMinute: number;
  capacity: number;
  /** Negative while in debt. */
  level: number;
  filledAt: number;
}

function msUntil(bucket: Bucket, level: number): number {
  return Math.max(0, ((level - bucket.level) / bucket.perMinute) * MINUTE);
}

function seconds(ms: number): number {
  return Math.max(1, Math.ceil(ms / 1000));
}

/** The buckets of one key and model. */
export class Allowance {
  readonly #buckets = new Map<Resource, Bucket>();
  readonly #admittedByWindow: number[] = [];
  #firstCallAt: number | undefined;
  #ramp: Limits['ramp'];
  #now = 0;
  #workspace: number | undefined;

  /** Limits may have changed since the last call: levels carry over, up to the new capacity. */
  refill(limits: Limits, now: number): this {
    this.#now = now;
    this.#ramp = limits.ramp;
    this.#workspace = limits.workspaceTokensPerMinute;
    for (const resource of RESOURCES) {
      const perMinute = limits[RATES[resource]];
      if (perMinute === undefined) {
        this.#buckets.delete(resource);
        continue;
      }
      const capacity = Math.max(1, (perMinute * (limits.burstSeconds ?? 60)) / 60);
      const old = this.#buckets.get(resource);
      const initial = limits.startEmpty ? 0 : capacity;
      const level = old ? old.level + ((now - old.filledAt) * old.perMinute) / MINUTE : initial;
      this.#buckets.set(resource, { perMinute, capacity, level: Math.min(capacity, level), filledAt: now });
    }
    return this;
  }

  /** Takes one request and its input, or refuses and takes nothing. Output is spent after the fact. */
  admit(inputTokens: number): ErrorReply | undefined {
    const needs: Record<Resource, number> = { requests: 1, 'input-tokens': inputTokens, 'output-tokens': 1 };
    let longest = { wait: 0, limit: '' };
    for (const [resource, bucket] of this.#buckets) {
      // A request bigger than a small burst goes through on a full bucket, and leaves a debt.
      const need = needs[resource];
      const wait = need > bucket.perMinute ? MINUTE : msUntil(bucket, Math.min(need, bucket.capacity));
      if (wait > longest.wait) longest = { wait, limit: `${bucket.perMinute} ${resource.replace('-', ' ')}` };
    }
    if (longest.wait > 0)
      return errors.rateLimit({
        message: `This request would exceed the rate limit for your organization of ${longest.limit} per minute.`,
        retryAfter: seconds(longest.wait),
      });
    const tooSteep = this.#climbRamp();
    if (tooSteep) return tooSteep;
    this.spend('requests', 1);
    this.spend('input-tokens', inputTokens);
    return undefined;
  }

  spend(resource: Resource, amount: number): void {
    const bucket = this.#buckets.get(resource);
    if (bucket) bucket.level -= amount;
  }

  gauge(resource: Resource): { limit: number; left: number; fullInMs: number } | undefined {
    const bucket = this.#buckets.get(resource);
    if (!bucket) return undefined;
    const left = Math.floor(Math.max(0, bucket.level));
    return { limit: bucket.perMinute, left, fullInMs: msUntil(bucket, bucket.capacity) };
  }

  headers(): HeaderMap {
    const headers: HeaderMap = {};
    const describe = (name: string, buckets: (Bucket | undefined)[]): void => {
      const present = buckets.filter((bucket) => bucket !== undefined);
      if (present.length === 0) return;
      const left = present.reduce((sum, bucket) => sum + Math.max(0, bucket.level), 0);
      const fullAt = this.#now + Math.max(...present.map((bucket) => msUntil(bucket, bucket.capacity)));
      const prefix = `anthropic-ratelimit-${name}`;
      headers[`${prefix}-limit`] = String(present.reduce((sum, bucket) => sum + bucket.perMinute, 0));
      headers[`${prefix}-remaining`] = String(
        name === 'requests' ? Math.floor(left) : Math.round(left / 1000) * 1000,
      );
      headers[`${prefix}-reset`] = `${new Date(Math.ceil(fullAt / 1000) * 1000).toISOString().slice(0, 19)}Z`;
    };
    for (const [resource, bucket] of this.#buckets) describe(resource, [bucket]);
    describe('tokens', [this.#buckets.get('input-tokens'), this.#buckets.get('output-tokens')]);
    const perMinute = this.#workspace;
    if (perMinute) describe('tokens', [{ perMinute, capacity: perMinute, level: 0, filledAt: this.#now }]);
    return headers;
  }

  #climbRamp(): ErrorReply | undefined {
    if (!this.#ramp) return undefined;
    const { step, windowMs = MINUTE } = this.#ramp;
    this.#firstCallAt ??= this.#now;
    const elapsed = this.#now - this.#firstCallAt;
    const window = Math.floor(elapsed / windowMs);
    const recent = this.#admittedByWindow.slice(Math.max(0, window - RAMP_MEMORY), window);
    const peak = recent.reduce((most, count) => Math.max(most, count), 0);
    const admitted = this.#admittedByWindow[window] ?? 0;
    if (admitted >= peak + step) return errors.ramp({ retryAfter: seconds(windowMs - (elapsed % windowMs)) });
    this.#admittedByWindow[window] = admitted + 1;
    return undefined;
  }
}

export class RateLimiter {
  readonly #allowances = new Map<string, Allowance>();

  allowance(key: string, model: string, limits: Limits, now: number): Allowance {
    const name = `${model} ${key}`;
    const allowance = this.#allowances.get(name) ?? new Allowance();
    this.#allowances.set(name, allowance);
    return allowance.refill(limits, now);
  }

  clear(): void {
    this.#allowances.clear();
  }
}
