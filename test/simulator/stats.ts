import type { CallLog } from './log.js';

export interface Stats {
  calls: number;
  /** Keyed by HTTP status, or by outcome for a call that has none. */
  byStatus: Record<string, number>;
  distinctBodies: number;
  inFlight: number;
  peakInFlight: number;
  /** Epoch milliseconds of the first arrival, the last arrival and the last end. */
  firstCallAt: number | null;
  lastCallAt: number | null;
  lastEndAt: number | null;
  tokens: { input: number; output: number; cacheRead: number; cacheWrite: number };
}

export function statsOf({ calls, distinctBodies, inFlight, peakInFlight }: CallLog): Stats {
  const byStatus: Stats['byStatus'] = {};
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  let lastEndAt: number | null = null;
  for (const { status, outcome, usage, endedAt } of calls) {
    byStatus[status ?? outcome] = (byStatus[status ?? outcome] ?? 0) + 1;
    if (endedAt !== undefined) lastEndAt = Math.max(lastEndAt ?? 0, endedAt);
    tokens.input += usage?.input_tokens ?? 0;
    tokens.output += usage?.output_tokens ?? 0;
    tokens.cacheRead += usage?.cache_read_input_tokens ?? 0;
    tokens.cacheWrite += usage?.cache_creation_input_tokens ?? 0;
  }
  return {
    calls: calls.length,
    byStatus,
    distinctBodies,
    inFlight,
    peakInFlight,
    firstCallAt: calls[0]?.arrivedAt ?? null,
    lastCallAt: calls.at(-1)?.arrivedAt ?? null,
    lastEndAt,
    tokens,
  };
}
