import { expect, onTestFinished } from 'vitest';
import { pingPrompt } from '../../core/windows/batch.js';
import { encode, PROVIDERS } from '../../providers/index.js';
import { briefOf } from '../../providers/terms.js';
import { errors, reply } from '../simulator/index.js';
import { KEY, messages, numberOf, test } from '../support/product.js';
import { until } from '../support/wait.js';

test('what only a person can mend blocks the job with its cause, after one call each', async ({ model }) => {
  const causes = [
    [errors.authentication(), 'bad-key'],
    [errors.notFound(), 'unknown-model'],
    [errors.permission(), 'forbidden'],
    [errors.billing(), 'no-credit'],
    [errors.spendCap(), 'spend-cap'],
    [errors.contractCap(), 'spend-cap'],
    [errors.ownSpendLimit(), 'spend-cap'],
    [errors.invalidRequest({ errorCode: 'organization_on_hold' }), 'account-refused'],
    [errors.invalidRequest({ errorCode: 'cmek_key_disabled' }), 'account-refused'],
    [errors.invalidRequest({ errorCode: 'inference_geo_required' }), 'account-refused'],
  ] as const;
  const { send } = await PROVIDERS.anthropic.connect({
    endpoint: model.url,
    credentials: { ANTHROPIC_API_KEY: KEY },
    proxy: {},
  });
  for (const [error, code] of causes) {
    model.configure({ script: () => error });
    const answer = await send(encode(briefOf({}), pingPrompt(briefOf({}).model)), 30);
    expect(answer).toMatchObject({ kind: 'blocked', reason: { code }, maybeBilled: false });
  }
  expect(model.calls).toHaveLength(causes.length);
});

test('credit that runs out at record 500 pauses the job, and fails no record', async ({ user, model }) => {
  model.configure({ script: (call) => (call.sequence > 500 ? errors.noCredit() : undefined) });
  user.write('in.jsonl', messages(600));
  const { code, json } = await user.stint('run in.jsonl --out out --json');
  expect(code).toBe(5);
  expect(json).toMatchObject({ state: 'paused', ok: 500, failed: 0, reason: { code: 'no-credit' } });
  expect(json.reason.remedy).toContain('Add credit');

  model.configure({ script: undefined });
  expect((await user.stint('resume out --json')).json).toMatchObject({ state: 'complete', ok: 600 });
  expect(model.stats().byStatus[200]).toBe(600);
});

test('a record over the token limit, and one that always gets 500, fail alone; retries do not multiply', async ({
  user,
  model,
}) => {
  model.configure({
    limits: { inputTokensPerMinute: 20_000 },
    script: (call) => (numberOf(call) === 3 ? errors.server() : undefined),
  });
  user.write('in.jsonl', [
    ...messages(20),
    { id: 'huge', role: 'user', text: `#20# ${'word '.repeat(17_000)}` },
  ]);
  const { code, json } = await user.stint('run in.jsonl --out out --json');

  expect(code).toBe(4);
  expect(json).toMatchObject({ ok: 19, failed: 2, spend: { calls: model.calls.length, assumed: 0 } });
  expect(user.results()[3].error).toContain('500');
  expect(user.results()[20].error).toContain('--window-tokens');
  expect(model.calls.filter((call) => numberOf(call) === 3)).toHaveLength(7);
  expect(model.calls.filter((call) => numberOf(call) === 20)).toHaveLength(1);
});

test('two workers keep to --concurrency, obey set, slow down together under 429s and wait out an outage', async ({
  user,
  model,
}) => {
  await user.stint('up');
  const worker = user.start('worker');
  onTestFinished(() => void worker.child.kill('SIGKILL'));
  await until(() => worker.output.stdout.includes('ready'));
  model.configure({ latency: 300 });
  user.write('in.jsonl', messages(4000));
  const run = user.start('run in.jsonl --out out --concurrency 6 --json');
  await model.waitForCalls(30);
  expect(model.peakInFlight).toBeLessThanOrEqual(6);
  const epoch = () => user.sql(`select epoch from stint.jobs where run_state in ('running', 'waiting')`);
  const before = await epoch();
  await user.stint('set out --concurrency 12');
  await until(() => model.peakInFlight >= 12);

  model.configure({ script: () => errors.rateLimit() });
  await until(async () => (await user.stint('status out')).stdout.includes('has been refusing calls'));
  const accounts = await user.sql('select state from stint.allowances where strpos(name, $1) > 0', [
    model.url,
  ]);
  expect(accounts.map(({ state }) => JSON.parse(state).adaptive)).toEqual([expect.any(Object)]);
  model.configure({ script: () => errors.http(503) });
  await until(() => (model.stats().byStatus[503] ?? 0) >= 6);

  const answered = model.stats().byStatus[200];
  model.configure({ latency: 0, script: undefined });
  await until(() => model.stats().byStatus[200] > answered + 12);
  expect(await epoch()).toEqual(before);
  await user.stint('cancel out');
  expect((await run.done).json).toMatchObject({ failed: 0 });
  expect(model.peakInFlight).toBe(12);
});

test('a job whose early records nearly all fail pauses once; 21 failures in 100 do not pause one', async ({
  user,
  model,
}) => {
  model.configure({ script: () => reply.refusal() });
  user.write('in.jsonl', messages(400));
  const first = await user.stint('run in.jsonl --out out --json');
  expect(first.code).toBe(5);
  expect(first.json.reason.code).toBe('early-failures');
  expect(first.json.failed).toBeLessThan(150);
  expect((await user.stint('resume out --json')).json).toMatchObject({ state: 'complete', failed: 400 });

  model.configure({ script: (call) => (numberOf(call) < 21 ? reply.refusal() : undefined) });
  user.write('few.jsonl', messages(100));
  const few = await user.stint('run few.jsonl --out few --json');
  expect([few.code, few.json.ok, few.json.failed]).toEqual([4, 79, 21]);
});

test('one call warms the prompt cache, concurrency grows with the limits, and status names the limit', async ({
  user,
  model,
}) => {
  model.configure({ latency: 1000, limits: { requestsPerMinute: 1200, burstSeconds: 1 } });
  user.write('in.jsonl', messages(2000));
  await user.stint(['run', 'in.jsonl', '--out', 'out', '--detach', '--rule', 'Be brief. '.repeat(300)]);
  const status = await until(async () => {
    const { json } = await user.stint('status out --json');
    return json.concurrency > 16 && json.throttle !== null && json.spend.cacheHits > 0 && json;
  });
  expect(status.throttle).toEqual({ owner: 'account', limit: 'requests', perMinute: 1200 });
  expect(model.calls.filter((call) => call.usage?.cache_creation_input_tokens)).toHaveLength(1);

  await user.stint('set out --requests-per-minute 120');
  await until(async () =>
    (await user.stint('status out')).stdout.includes("the job's own rate limit of 120 requests a minute"),
  );
});
