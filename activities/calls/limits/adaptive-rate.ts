/**
 * Limits that no header describes: a bare 429, an overloaded endpoint, a ramp limit. The pace is found by
 * trial. A stray refusal changes nothing, or an endpoint that sheds one call in ten would bring a job to a crawl.
 */
import type { AdaptiveRate, Allowance } from '../../../schema/calls/rates.js';

const SLOWEST_PER_MINUTE = 120;
const LONGEST_HOLD = 60_000;
/** Shares of refused calls: above the first the rate is cut, and up to the second it may grow. */
const TROUBLE = 0.3;
const CALM = 0.15;
const GENTLE_FOR = 600_000;
const GENTLE_DOUBLING = 30_000;

export function hold(allowance: Allowance, seconds: number): void {
  const until = allowance.at + Math.min(LONGEST_HOLD, seconds * 1000);
  allowance.heldUntil = Math.max(allowance.heldUntil, until);
}

/** A ramp limit means that traffic grew too fast. Continue at the recently accepted rate, and raise it slowly. */
export function slowForRamp(allowance: Allowance, retryAfter: number | null): void {
  const { recent, at } = allowance;
  const wait = retryAfter ?? 5;
  slowTo(allowance, (60 * recent.accepted) / Math.max(1, recent.seconds + wait), wait).gentleUntil =
    at + GENTLE_FOR;
}

/** Closes the tally once it holds enough to judge by, and changes the pace accordingly. */
export function reviewTally(allowance: Allowance): void {
  const { tally, adaptive, at } = allowance;
  const calls = tally.accepted + tally.refused;
  const elapsed = at - tally.since;
  const trouble = tally.refused >= 3 && tally.refused > TROUBLE * calls;
  const calm = tally.refused <= CALM * calls;
  // In between, it takes more calls to tell a pace that is too fast from bad luck.
  if (elapsed < 1000 || calls < (trouble || calm ? 4 : 30)) return;
  const perMinute = (count: number): number => (60_000 * count) / elapsed;
  allowance.tally = { since: at, accepted: 0, refused: 0, retryAfter: 0 };

  if (trouble || (adaptive !== null && !calm)) {
    const tried = Math.min(perMinute(calls), adaptive?.perMinute ?? Number.POSITIVE_INFINITY);
    const pace = tally.accepted > 0 ? Math.max(0.9 * perMinute(tally.accepted), tried / 8) : tried / 2;
    slowTo(allowance, pace, tally.retryAfter);
  } else if (adaptive !== null) {
    const gentle = at < adaptive.gentleUntil;
    // Do not raise a rate that the job is not reaching, since it has not been tested.
    const idle = adaptive.perMinute > 3 * perMinute(calls);
    // Grow slowly just after a refusal, and faster with each tally that has none.
    const multiplier = tally.refused === 0 ? 2 ** adaptive.calm++ : 1;
    const growth = gentle ? 2 ** (elapsed / GENTLE_DOUBLING) : 1 + 0.03 * multiplier;
    if (!idle) adaptive.perMinute *= Math.min(2, growth);
    else if (!gentle && adaptive.calm > 5) allowance.adaptive = null;
  }
}

function slowTo(allowance: Allowance, perMinute: number, holdSeconds: number): AdaptiveRate {
  hold(allowance, holdSeconds);
  allowance.slowedAt = allowance.at;
  allowance.tally = {
    since: Math.max(allowance.at, allowance.heldUntil),
    accepted: 0,
    refused: 0,
    retryAfter: 0,
  };
  allowance.adaptive = {
    perMinute: Math.max(SLOWEST_PER_MINUTE, perMinute),
    level: 0,
    calm: 0,
    gentleUntil: allowance.adaptive?.gentleUntil ?? 0,
  };
  return allowance.adaptive;
}
