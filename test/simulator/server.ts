import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Batch, Batches, type ChooseFate } from './batches.js';
import type { Call } from './log.js';
import type { StoredFile } from './openai/files.js';
import type { SimulatorOptions } from './options.js';
import { route } from './router.js';
import { State } from './state.js';
import { type Stats, statsOf } from './stats.js';
import type { Token } from './tokens.js';

export interface Simulator {
  /** The base URL for Anthropic's SDK. OpenAI's and Vertex's add `/v1`, and Bedrock's `/anthropic`. */
  readonly url: string;
  /** Every request for a message, in order of arrival. A batch's entries arrive when it ends. */
  readonly calls: readonly Call[];
  /** Every batch that was accepted, oldest first. */
  readonly batches: readonly Batch[];
  /** OpenAI's files, oldest first, deleted ones included. */
  readonly files: readonly StoredFile[];
  /** Every Google token and temporary AWS key that was issued. */
  readonly tokens: readonly Token[];
  readonly inFlight: number;
  readonly peakInFlight: number;
  /** Replaces the options given; `undefined` restores a default. */
  configure(options: SimulatorOptions): void;
  /** Resolves once `count` calls have arrived in all, whether or not they have ended. */
  waitForCalls(count: number): Promise<void>;
  waitForBatches(count: number): Promise<void>;
  /** Ends a batch now. `fate` takes the place of the `batchFate` option. */
  endBatch(id: string, fate?: ChooseFate): Promise<void>;
  /** Moves the clock of buckets, cache entries and batch expiry, but not of latency or `batchEndsAfter`. */
  advanceClock(ms: number): void;
  /** Ends every token issued so far, sooner than its holder expects. */
  expireTokens(): void;
  stats(): Stats;
  /** Empties the call log and the prompt cache, and starts the rate limits afresh. */
  reset(): void;
  /** Drops open connections. Throws the first exception that a hook threw, if any did. */
  close(): Promise<void>;
}

/** Starts a stand-in for every provider's API on a free loopback port. */
export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  const state = new State(options);
  const batches = new Batches(state);
  const server = createServer((request, response) => route(state, batches, request, response));
  // Closing an idle connection can race with its reuse, which would be a fault that nobody scripted.
  server.keepAliveTimeout = 0;
  server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 });
  await once(server, 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls: state.log.calls,
    batches: batches.all,
    files: state.files.all,
    tokens: state.tokens.all,
    get inFlight() {
      return state.log.inFlight;
    },
    get peakInFlight() {
      return state.log.peakInFlight;
    },
    configure: (changes) => void Object.assign(state.options, changes),
    waitForCalls: (count) => state.log.waitFor(count),
    waitForBatches: (count) => batches.waitFor(count),
    endBatch: async (id, fate) => batches.end(batches.find(id), fate),
    advanceClock(ms) {
      state.clockOffset += ms;
      batches.expireOverdue();
    },
    expireTokens: () => state.tokens.expire(),
    stats: () => statsOf(state.log),
    reset: () => state.reset(),
    async close() {
      state.clearTimers();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      const thrown = state.exceptions.splice(0);
      if (thrown.length > 0) throw thrown[0];
    },
  };
}
