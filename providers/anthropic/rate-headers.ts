import { type RateHeaders, RESOURCE_NAMES, RESOURCES } from '../../schema/calls/rates.js';

/** A limit that is absent or makes no sense is left out. */
export function readRateHeaders(headers: Headers): RateHeaders {
  const buckets: RateHeaders['buckets'] = {};
  for (const resource of RESOURCES) {
    const read = (part: string): string =>
      headers.get(`anthropic-ratelimit-${RESOURCE_NAMES[resource].replace(' ', '-')}-${part}`) ?? '';
    const perMinute = Number(read('limit'));
    if (!(perMinute >= 1 && Number.isFinite(perMinute))) continue;
    // The server's own clock, since this machine's may be off.
    const now = Date.parse(headers.get('date') ?? '') || Date.now();
    const seconds = (Date.parse(read('reset')) - now) / 1000;
    buckets[resource] = {
      perMinute,
      remaining: Math.min(perMinute, Math.max(0, Number(read('remaining')) || 0)),
      secondsToFull: Number.isFinite(seconds) ? Math.max(0, seconds) : null,
    };
  }
  // With no limit of the workspace's, these headers are only the sum of the other two.
  const { inputTokens, outputTokens, tokens } = buckets;
  if (tokens?.perMinute === (inputTokens?.perMinute ?? 0) + (outputTokens?.perMinute ?? 0))
    delete buckets.tokens;
  return { organisation: headers.get('anthropic-organization-id')?.slice(0, 100) || null, buckets };
}
