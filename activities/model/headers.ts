import { type RateHeaders, RESOURCES } from '../../schema/rates.js';

const NAMES = { requests: 'requests', inputTokens: 'input-tokens', outputTokens: 'output-tokens' };

/** A limit that is absent or makes no sense is left out. */
export function readRateHeaders(headers: Headers): RateHeaders {
  const buckets: RateHeaders['buckets'] = {};
  for (const resource of RESOURCES) {
    const read = (part: string): string =>
      headers.get(`anthropic-ratelimit-${NAMES[resource]}-${part}`) ?? '';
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
  return { organisation: headers.get('anthropic-organization-id')?.slice(0, 100) || null, buckets };
}
