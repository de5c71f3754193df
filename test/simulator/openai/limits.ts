import { type ErrorReply, errors, type HeaderMap } from '../errors.js';
import type { Allowance, Limits } from '../limits.js';

/** The input bucket stands for OpenAI's only bucket of tokens. */
export function oneBucket(limits: Limits): Limits {
  const inputTokensPerMinute = limits.tokensPerMinute ?? limits.inputTokensPerMinute;
  return { ...limits, inputTokensPerMinute, outputTokensPerMinute: undefined };
}

/** As Go prints one: `20ms`, `1.5s`, `6m0s`. */
function duration(exactMs: number): string {
  const ms = Math.ceil(exactMs);
  if (ms > 0 && ms < 1000) return `${ms}ms`;
  const minutes = Math.floor(ms / 60_000);
  return `${minutes ? `${minutes}m` : ''}${(ms % 60_000) / 1000}s`;
}

export function rateHeaders(allowance: Allowance): HeaderMap {
  const headers: HeaderMap = {};
  const gauges = { requests: allowance.gauge('requests'), tokens: allowance.gauge('input-tokens') };
  for (const [name, gauge] of Object.entries(gauges)) {
    if (!gauge) continue;
    headers[`x-ratelimit-limit-${name}`] = String(gauge.limit);
    headers[`x-ratelimit-remaining-${name}`] = String(gauge.left);
    headers[`x-ratelimit-reset-${name}`] = duration(gauge.fullInMs);
  }
  return headers;
}

/** A request that is larger than the whole limit gets a 429 too, which no wait will cure. */
export function admit(allowance: Allowance, model: string, tokens: number): ErrorReply | undefined {
  const limit = allowance.gauge('input-tokens')?.limit ?? Number.POSITIVE_INFINITY;
  if (tokens <= limit) return allowance.admit(tokens);
  return errors.rateLimit({
    message: `Request too large for ${model} on tokens per min (TPM): Limit ${limit}, Requested ${tokens}.`,
  });
}
