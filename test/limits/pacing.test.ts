/** Minutes of pacing on a fake clock: the real flows and arithmetic against the simulator's own buckets. */
import { setMaxListeners } from 'node:events';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { exchange, newAllowance } from '../../activities/calls/limits/allowance.js';
import { Pacer } from '../../activities/calls/limits/pacer.js';
import { SlowStart } from '../../activities/calls/limits/slow-start.js';
import { limitsOf } from '../../core/jobs/limits.js';
import { readRateHeaders } from '../../providers/anthropic/decode.js';
import { NO_USAGE } from '../../schema/calls/reply.js';
import type { Options } from '../../schema/jobs/options.js';
import { Allowance, type Limits } from '../simulator/limits.js';

vi.mock('node:timers/promises', () => ({ setTimeout: (ms: number) => sleep(ms) }));
beforeEach(() => void vi.useFakeTimers({ now: 1e12 }));
afterEach(() => void vi.useRealTimers());

function sleep(ms: number) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

function world(limits: Limits, { headers = true, shed = 0 } = {}) {
  const server = new Allowance();
  const bucket = () => server.refill(limits, Date.now());
  const start = Date.now();
  const shared = { account: newAllowance(start), job: newAllowance(start) };
  const log: { job: string; at: number; refused: boolean; input: number; output: number }[] = [];
  const stop = new AbortController().signal;
  setMaxListeners(0, stop);
  const seen = { trips: 0 };
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const rates = () => readRateHeaders(new Headers(headers ? bucket().headers() : {}));

  async function call(job: string, input: number) {
    const output = Math.ceil(200 * random());
    const error = bucket().admit(input);
    const refused = error !== undefined || random() < shed;
    log.push({ job, at: (Date.now() - start) / 1000, refused, input, output });
    if (refused) {
      const refusal = error?.errorCode ? ('ramp' as const) : ('rate' as const);
      const retryAfter = headers ? Number(error?.headers['retry-after'] ?? 1) : null;
      const reply = { kind: 'busy' as const, message: '', refusal, retryAfter, rates: rates() };
      return sleep(30).then(() => reply);
    }
    await sleep(500 + 1000 * random());
    bucket().spend('output-tokens', output);
    const usage = { ...NO_USAGE, input, output };
    return { kind: 'completion' as const, text: '', stopReason: 'end_turn', usage, rates: rates() };
  }

  function run(job: string, workers: number, slots: number, options: Options = {}) {
    for (let worker = 0; worker < workers; worker++) {
      const pacer = new Pacer({
        slowStart: new SlowStart(),
        async exchange(owner, report) {
          seen.trips++;
          await sleep(5);
          return exchange(shared[owner], report, Date.now());
        },
      });
      const lane = async () => {
        for (;;) {
          const input = Math.ceil(100 + 1500 * random() ** 3);
          const blocks = [{ origin: 'record' as const, text: 'x'.repeat(4 * input) }];
          const window = { frame: '{}', blocks, model: 'model', maxTokens: 2048, hiddenTokens: 0 };
          const permit = await pacer.admit(window, { limits: limitsOf(options), workers }, stop);
          if (permit === null || !('settle' in permit)) throw new Error('The call was not admitted.');
          const reply = permit.settle(await call(job, input), 1);
          if (reply?.kind === 'busy') await sleep(1000 * (reply.retryAfter ?? 0.25));
        }
      };
      for (let slot = 0; slot < slots; slot++) void lane();
    }
  }

  /** Accepted use a minute, and the share refused, between two times in seconds. */
  function between(from: number, to: number, job?: string) {
    const calls = log.filter((each) => each.at >= from && each.at < to && (job ?? each.job) === each.job);
    const accepted = calls.filter((each) => !each.refused);
    const rate = (pick: (each: (typeof log)[number]) => number) =>
      (60 * accepted.reduce((sum, each) => sum + pick(each), 0)) / (to - from);
    return {
      requestsPerMinute: rate(() => 1),
      inputTokensPerMinute: rate((each) => each.input),
      outputTokensPerMinute: rate((each) => each.output),
      refused: 1 - accepted.length / calls.length,
    };
  }
  return {
    run,
    between,
    bucket,
    seen,
    pass: (seconds: number) => vi.advanceTimersByTimeAsync(1000 * seconds),
  };
}

const ROOMY = { requestsPerMinute: 20_000, inputTokensPerMinute: 1e7, outputTokensPerMinute: 1e7 };
const BOUNDS = [
  ['requestsPerMinute', 1200],
  ['inputTokensPerMinute', 600_000],
  ['outputTokensPerMinute', 120_000],
] as const;
const BUCKETS = [{ startEmpty: true }, { burstSeconds: 1 }, { burstSeconds: 1, startEmpty: true }];

test.each(BOUNDS.flatMap(([name, limit]) => BUCKETS.map((kind) => ({ name, limit, kind }))))(
  'three workers hold 95% of $name with under 1% refused, given $kind',
  async ({ name, limit, kind }) => {
    const { run, pass, between } = world({ ...ROOMY, [name]: limit, ...kind });
    run('large', 3, 14);
    await pass(90);
    expect(between(0, 90)[name]).toBeGreaterThan(0.95 * limit);
    expect(between(0, 90).refused).toBeLessThan(0.01);
  },
);

test('what a full bucket holds is used, and running it down causes no refusal', async () => {
  const { run, pass, between } = world({ requestsPerMinute: 600 });
  run('large', 3, 14);
  await pass(60);
  expect(between(0, 60).requestsPerMinute).toBeGreaterThan(1100);
  expect(between(0, 60).refused).toBe(0);
});

test('a small job gets its turn beside a large one', async () => {
  const { run, pass, between } = world({ requestsPerMinute: 1200, startEmpty: true });
  run('large', 3, 100);
  await pass(10);
  run('small', 1, 16);
  await pass(20);
  expect(between(12, 30, 'small').requestsPerMinute).toBeGreaterThan(0.35 * 1200);
});

test('another program that takes half of the account is made room for', async () => {
  const { run, pass, between, bucket } = world({ requestsPerMinute: 2400, startEmpty: true });
  setInterval(() => bucket().spend('requests', 1), 50);
  run('large', 3, 14);
  await pass(120);
  expect(between(30, 120).requestsPerMinute).toBeGreaterThan(0.85 * 1200);
  expect(between(30, 120).refused).toBeLessThan(0.02);
});

test('a ramp limit is climbed, not hammered', async () => {
  const { run, pass, between } = world({ requestsPerMinute: 4000, ramp: { step: 300 } });
  run('large', 3, 14);
  await pass(240);
  expect(between(180, 240).requestsPerMinute).toBeGreaterThan(0.85 * 1200);
  expect(between(0, 240).refused).toBeLessThan(0.02);
});

test('a limit that no header describes is found by all workers together', async () => {
  const { run, pass, between } = world({ requestsPerMinute: 600, burstSeconds: 1 }, { headers: false });
  run('large', 3, 14);
  await pass(90);
  expect(between(10, 90).requestsPerMinute).toBeGreaterThan(0.85 * 600);
  expect(between(10, 90).refused).toBeLessThan(0.2);
});

test('stray refusals do not bring a job to a crawl', async () => {
  const { run, pass, between } = world({}, { headers: false, shed: 0.1 });
  run('large', 1, 16);
  await pass(60);
  expect(between(0, 60).requestsPerMinute).toBeGreaterThan(0.8 * 16 * 60);
});

test.each(BOUNDS)("a job's own %s holds over three workers", async (name, limit) => {
  const { run, pass, between } = world({});
  run('large', 3, 14, { [name]: limit / 2 });
  await pass(60);
  expect(between(0, 60)[name]).toBeLessThan((1.02 * limit) / 2);
  expect(between(0, 60)[name]).toBeGreaterThan((0.93 * limit) / 2);
});

test.each([{}, ROOMY])('far from any limit, calls make no round trip: %j', async (limits) => {
  const { run, pass, seen } = world(limits);
  run('large', 1, 64);
  await pass(20);
  expect(seen.trips).toBeLessThan(60);
});

test("headers are read by the server's clock, and nonsense in them is left out", () => {
  const headers = new Headers({
    date: 'Fri, 25 Dec 2026 10:00:00 GMT',
    'anthropic-organization-id': 'org-1',
    'anthropic-ratelimit-requests-limit': '50',
    'anthropic-ratelimit-requests-remaining': '45',
    'anthropic-ratelimit-requests-reset': '2026-12-25T10:00:06Z',
    'anthropic-ratelimit-input-tokens-limit': '0',
    'anthropic-ratelimit-output-tokens-limit': 'plenty',
  });
  expect(readRateHeaders(headers)).toEqual({
    organisation: 'org-1',
    buckets: { requests: { perMinute: 50, remaining: 45, secondsToFull: 6 } },
  });
});
