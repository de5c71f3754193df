/**
 * The rate limiter's arithmetic, as pure functions over token buckets.
 *
 * Calls are paced evenly just under each limit, which is safe whether the endpoint enforces it per minute or per
 * second, and whether its bucket starts full or empty. They go faster only when a header shows unused capacity. Each
 * gate books a short slice of time and comes back when it has used it, so gates take turns.
 */
import {
  type Allowance,
  type Amounts,
  type Bucket,
  RESOURCES,
  type Resource,
  type Throttle,
} from '../../../schema/calls/rates.js';
import { reviewTally } from './adaptive-rate.js';
import {
  type Booking,
  type HeaderReading,
  learnHeaders,
  learnRefusal,
  type Refusal,
  setRate,
} from './learning.js';

const MOST_PORTION = 0.99;
const RECOVERY_PER_SECOND = 0.01;
/** Enough to make up for a late booking, and well inside a bucket that holds one second. */
const BURST_SECONDS = 0.35;
/** The share of available capacity that one gate may use without booking. */
const SPARE = 1 / 8;
const FORGET_AFTER = 120_000;

/** What has happened at a gate since its last report. */
export interface Activity {
  /** Usage beyond what was booked. Negative when calls used less. */
  used: Amounts;
  accepted: number;
  reading: HeaderReading | null;
  refusals: Refusal[];
}

export interface Report extends Activity {
  /** A job's own ceilings, which are given and not learned. */
  fixed: Partial<Amounts> | null;
  /** The calls that are waiting, in order. */
  wants: Amounts[];
  sliceMs: number;
}

export interface Grant {
  /** Milliseconds until each of the first few calls may go. */
  delays: number[];
  /** May be used without booking, and reported afterwards. */
  spare: Amounts;
  booking: Booking;
  perMinute: Partial<Amounts>;
  /** What delayed the calls, if anything did. */
  throttle: Omit<Throttle, 'owner'> | null;
  heldMs: number;
}

export function amounts(of: (resource: Resource) => number): Amounts {
  return {
    requests: of('requests'),
    inputTokens: of('inputTokens'),
    outputTokens: of('outputTokens'),
    tokens: of('tokens'),
  };
}

export function newAllowance(at: number): Allowance {
  return {
    at,
    buckets: {},
    shallow: false,
    portion: MOST_PORTION,
    slowedAt: 0,
    cutAt: 0,
    heldUntil: 0,
    adaptive: null,
    tally: { since: at, accepted: 0, refused: 0, retryAfter: 0 },
    recent: { accepted: 0, seconds: 0 },
  };
}

/** Changes the allowance in place. */
export function exchange(allowance: Allowance, report: Report, now: number): Grant {
  advance(allowance, now);
  if (report.fixed !== null) {
    for (const resource of RESOURCES) setRate(allowance, resource, report.fixed[resource]);
    allowance.shallow = true;
  }
  if (report.reading !== null) learnHeaders(allowance, report.reading);
  for (const [resource, bucket] of bucketsOf(allowance)) take(bucket, report.used[resource]);
  allowance.tally.accepted += report.accepted;
  allowance.recent.accepted += report.accepted;
  for (const refusal of report.refusals) learnRefusal(allowance, refusal);
  reviewTally(allowance);

  const heldMs = Math.max(0, allowance.heldUntil - allowance.at);
  const { delays, throttle } =
    heldMs > 0
      ? { delays: [], throttle: { limit: 'refusals' as const, perMinute: null } }
      : book(allowance, report);
  const buckets = bucketsOf(allowance);
  return {
    delays,
    throttle,
    heldMs,
    spare: amounts((resource) =>
      heldMs > 0 || allowance.adaptive ? 0 : spareOf(allowance.buckets[resource]),
    ),
    booking: {
      at: allowance.at,
      taken: Object.fromEntries(buckets.map(([name, { taken }]) => [name, taken])),
    },
    perMinute: Object.fromEntries(buckets.map(([name, { perMinute }]) => [name, perMinute])),
  };
}

function bucketsOf({ buckets }: Allowance): [Resource, Bucket][] {
  return Object.entries(buckets) as [Resource, Bucket][];
}

function perSecond(allowance: Allowance, bucket: Bucket): number {
  return (allowance.portion * bucket.perMinute) / 60;
}

function spareOf(bucket: Bucket | undefined): number {
  return bucket === undefined ? Number.POSITIVE_INFINITY : SPARE * Math.max(0, bucket.level + bucket.surplus);
}

function advance(allowance: Allowance, now: number): void {
  const { at, adaptive, recent, tally, heldUntil } = allowance;
  const seconds = Math.max(0, now - at) / 1000;
  allowance.at = now;
  for (const [, bucket] of bucketsOf(allowance)) {
    const rate = perSecond(allowance, bucket);
    bucket.level = Math.min(BURST_SECONDS * rate, bucket.level + seconds * rate);
  }
  if (adaptive !== null) {
    const rate = adaptive.perMinute / 60;
    const moving = Math.max(0, now - Math.max(at, heldUntil)) / 1000;
    adaptive.level = Math.min(BURST_SECONDS * rate, adaptive.level + moving * rate);
  }
  allowance.portion = Math.min(MOST_PORTION, allowance.portion + seconds * RECOVERY_PER_SECOND);
  const kept = Math.exp(-seconds / 60);
  allowance.recent = { accepted: recent.accepted * kept, seconds: recent.seconds * kept + 60 * (1 - kept) };
  // Gates report twice a second while they have calls, so a longer silence is time without work.
  if (seconds > 5) tally.since = Math.max(tally.since, now);
  if (seconds * 1000 > FORGET_AFTER)
    Object.assign(allowance, { ...newAllowance(now), buckets: allowance.buckets });
}

function take(bucket: Bucket, amount: number): void {
  bucket.taken += amount;
  bucket.level -= amount;
  const drawn = Math.min(bucket.surplus, Math.max(0, -bucket.level));
  bucket.surplus -= drawn;
  bucket.level += drawn;
}

function book(allowance: Allowance, { wants, sliceMs }: Report): Pick<Grant, 'delays' | 'throttle'> {
  const delays: number[] = [];
  let throttle: Grant['throttle'] = null;
  for (const want of wants) {
    const wait = waitFor(allowance, want);
    if (wait.ms - (delays[0] ?? wait.ms) > sliceMs) break;
    delays.push(Math.max(wait.ms, delays.at(-1) ?? 0));
    throttle = wait.throttle ?? throttle;
    for (const [resource, bucket] of bucketsOf(allowance)) take(bucket, want[resource]);
    if (allowance.adaptive !== null) allowance.adaptive.level--;
  }
  return { delays, throttle };
}

function waitFor(allowance: Allowance, want: Amounts): { ms: number; throttle: Grant['throttle'] } {
  const { adaptive, shallow } = allowance;
  let longest: ReturnType<typeof waitFor> = { ms: 0, throttle: null };
  const consider = (seconds: number, limit: Throttle['limit'], perMinute: number): void => {
    if (seconds * 1000 > longest.ms)
      longest = { ms: seconds * 1000, throttle: { limit, perMinute: Math.round(perMinute) } };
  };
  for (const [resource, bucket] of bucketsOf(allowance)) {
    const rate = perSecond(allowance, bucket);
    // A large bucket must hold a call's whole input before it is sent. A small (`shallow`) one cannot, so it may go
    // negative, as may the output bucket.
    const inDebt = shallow || resource === 'outputTokens';
    const need = inDebt ? Math.min(want[resource], BURST_SECONDS * rate) : want[resource];
    consider((need - bucket.level - bucket.surplus) / rate, resource, bucket.perMinute);
  }
  if (adaptive !== null)
    consider((-60 * adaptive.level) / adaptive.perMinute, 'refusals', adaptive.perMinute);
  return longest;
}

export function oneCall(inputTokens: number, outputTokens: number): Amounts {
  return { requests: 1, inputTokens, outputTokens, tokens: inputTokens + outputTokens };
}
