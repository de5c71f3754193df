/** Updates an allowance from rate-limit headers and refusals. */
import {
  type Allowance,
  type Amounts,
  type RateHeaders,
  RESOURCES,
  type Resource,
} from '../../../schema/calls/rates.js';
import { hold, slowForRamp } from './adaptive-rate.js';

/** Capacity left unused, in seconds of the rate, as a margin for stale headers and wrong estimates. */
const CUSHION_SECONDS = 2;
/** Remaining tokens are rounded to thousands. */
export const ROUNDING: Amounts = { requests: 0, inputTokens: 500, outputTokens: 500, tokens: 500 };
const SHALLOW_SECONDS = 10;
const HEADROOM_SECONDS = 0.3;
const LEAST_PORTION = 0.05;
const SOON = 5000;

/** The state of an allowance when a call was booked. */
export interface Booking {
  at: number;
  taken: Partial<Amounts>;
}

export interface HeaderReading {
  buckets: RateHeaders['buckets'];
  booking: Booking;
  /** How long calls take. Their output is not charged until then. */
  seconds: number;
}

export interface Refusal {
  /** The buckets that its headers show to be empty; none for a refusal that they do not explain. */
  empty: Resource[];
  ramp: boolean;
  retryAfter: number | null;
  bookedAt: number;
}

export function setRate(allowance: Allowance, resource: Resource, perMinute: number | undefined): void {
  if (perMinute === undefined) delete allowance.buckets[resource];
  else
    allowance.buckets[resource] = {
      level: 0,
      surplus: 0,
      taken: 0,
      ...allowance.buckets[resource],
      perMinute,
    };
}

export function learnHeaders(allowance: Allowance, { buckets, booking, seconds }: HeaderReading): void {
  const depths: number[] = [];
  for (const resource of RESOURCES) {
    const seen = buckets[resource];
    // Calls that were sent before the limit was known say nothing of the pace under it.
    if (seen && !allowance.buckets[resource]) allowance.slowedAt = allowance.at;
    setRate(allowance, resource, seen?.perMinute);
    const bucket = allowance.buckets[resource];
    if (seen === undefined || bucket === undefined) continue;

    const perSecond = seen.perMinute / 60;
    const since = Math.max(0, bucket.taken - (booking.taken[resource] ?? 0));
    const cushion =
      perSecond * (CUSHION_SECONDS + (resource === 'outputTokens' || resource === 'tokens' ? seconds : 0));
    bucket.surplus = Math.max(0, seen.remaining - ROUNDING[resource] - since - cushion);
    // An empty bucket may be in debt, so its time to fill says nothing of its depth.
    if (seen.remaining > 0 && seen.secondsToFull !== null)
      depths.push(seen.remaining / perSecond + seen.secondsToFull);
  }
  if (depths.length > 0) allowance.shallow = Math.max(...depths) < SHALLOW_SECONDS;
}

export function learnRefusal(allowance: Allowance, { empty, ramp, retryAfter, bookedAt }: Refusal): void {
  for (const resource of empty) {
    const bucket = allowance.buckets[resource];
    if (bucket === undefined) continue;
    bucket.surplus = 0;
    bucket.level = Math.min(bucket.level, (-HEADROOM_SECONDS * bucket.perMinute) / 60);
  }
  if (bookedAt < allowance.slowedAt) return;
  if (ramp) {
    slowForRamp(allowance, retryAfter);
  } else if (empty.length > 0) {
    // One refusal may be jitter; another soon after means that someone else is drawing on the account.
    const cut = allowance.at - allowance.cutAt < SOON ? 0.8 : 0.97;
    allowance.portion = Math.max(LEAST_PORTION, allowance.portion * cut);
    allowance.cutAt = allowance.at;
    allowance.slowedAt = allowance.at;
    // The header is rounded up to whole seconds.
    hold(allowance, (retryAfter ?? 0) - 1);
  } else {
    allowance.tally.refused++;
    allowance.tally.retryAfter = Math.max(allowance.tally.retryAfter, retryAfter ?? 0);
  }
}
