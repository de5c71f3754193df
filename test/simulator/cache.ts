import { digest } from './digest.js';
import { type Ttl, tokensIn } from './prompt.js';
import type { Accepted } from './validate.js';

const TTL_MS: Record<Ttl, number> = { '5m': 300_000, '1h': 3_600_000 };
const LOOKBACK_BLOCKS = 20;

interface Entry {
  ttl: Ttl;
  expiresAt: number;
}

/** What one call reads and writes, in tokens. */
export interface CacheUse {
  read: number;
  written: Record<Ttl, number>;
  /** Entries to create or renew, by prefix hash. */
  entries: [string, Entry][];
}

/** The hash of each prefix of the prompt, as far as the segment at `last`. */
function prefixHashes({ request, model, prompt }: Accepted, key: string, last: number): string[] {
  const settings = JSON.stringify([request.thinking, request.output_config]);
  const toolChoice = JSON.stringify(request.tool_choice ?? null);
  let hash = `${key} ${model.id}`;
  return prompt.segments.slice(0, last + 1).map(({ role, turn, identity }) => {
    hash = digest(`${hash}${role === 'tool' ? '' : settings}${turn < 0 ? '' : toolChoice}${identity}`);
    return hash;
  });
}

export class PromptCache {
  readonly #entries = new Map<string, Entry>();

  /** Changes nothing: calls that overlap before either is committed each pay for the write. */
  lookUp(accepted: Accepted, key: string, now: number): CacheUse {
    const { segments } = accepted.prompt;
    const use: CacheUse = { read: 0, written: { '5m': 0, '1h': 0 }, entries: [] };
    const breakpoints = segments.flatMap(({ breakpoint: ttl, end }, index) =>
      ttl && tokensIn(end) >= accepted.model.minCacheTokens ? [{ index, ttl, tokens: tokensIn(end) }] : [],
    );
    const last = breakpoints.at(-1);
    if (!last) return use;

    const hashes = prefixHashes(accepted, key, last.index);
    for (const [index, hash] of hashes.entries()) {
      const entry = this.#entries.get(hash);
      if (!entry || entry.expiresAt <= now) continue;
      if (!breakpoints.some((point) => point.index >= index && point.index - index < LOOKBACK_BLOCKS))
        continue;
      use.read = tokensIn(segments[index]?.end ?? 0);
      use.entries.push([hash, { ttl: entry.ttl, expiresAt: now + TTL_MS[entry.ttl] }]);
    }
    let covered = use.read;
    for (const { index, ttl, tokens } of breakpoints) {
      if (tokens <= covered) continue;
      if (!accepted.freeCacheWrites) use.written[ttl] += tokens - covered;
      covered = tokens;
      use.entries.push([hashes[index] ?? '', { ttl, expiresAt: now + TTL_MS[ttl] }]);
    }
    return use;
  }

  /** Call when the response starts. */
  commit(use: CacheUse): void {
    for (const [hash, entry] of use.entries) this.#entries.set(hash, entry);
  }

  clear(): void {
    this.#entries.clear();
  }
}
