import { expect } from 'vitest';
import { costOf } from '../../core/prices.js';
import { priceOf } from '../../providers/index.js';
import { errors, reply } from '../simulator/index.js';
import { MODELS } from '../simulator/models.js';
import { messages, numberOf, test } from '../support/product.js';
import { until } from '../support/wait.js';

test.for([
  [600, 300],
  [30, 10],
  [4, 0],
])(
  'a job of %i records that all fail from record %i pauses, and resume finishes them',
  async ([size, from], { user, model }) => {
    model.configure({ script: (call) => (numberOf(call) >= from ? errors.invalidRequest() : undefined) });
    user.write('in.jsonl', messages(size));
    const { code, json } = await user.stint('run in.jsonl --out out --concurrency 4 --json');
    expect({ code, ok: json.ok }).toEqual({ code: 5, ok: from });
    expect(json.failed).toBeLessThan(100);
    expect(json.reason).toMatchObject({
      code: 'repeated-failures',
      message: expect.stringMatching(/^The last \d+ rec/),
    });

    model.configure({ script: undefined });
    expect((await user.stint('resume out --json')).json).toMatchObject({ state: 'complete', ok: size });
    expect(user.results().filter((line) => line.status === 'ok')).toHaveLength(size);
    expect(model.calls.filter((call) => call.status === 200 && numberOf(call) >= 0)).toHaveLength(size);
  },
);

test('an endpoint that rejects everything pauses a revision and each resume, and no record stays failed', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', messages(100));
  await user.stint('run in.jsonl --out out');
  model.configure({ script: () => errors.invalidRequest({ message: 'Tenant disabled' }) });
  user.write('in.jsonl', messages(106));
  for (const command of ['run in.jsonl --out out', 'resume out', 'resume out']) {
    const { reason } = (await user.stint(`${command} --concurrency 1 --json`)).json;
    expect(reason).toMatchObject({
      code: 'endpoint-rejects',
      message: expect.stringContaining('Tenant disabled'),
    });
  }
  model.configure({ script: undefined });
  expect((await user.stint('resume out --json')).json).toMatchObject({ state: 'complete', ok: 106 });
});

test('groups whose summaries all fail pause the job once', async ({ user, model }) => {
  model.configure({
    script: (call) => (call.text.includes('Summarise the whole') ? reply.refusal() : undefined),
  });
  user.write('in.jsonl', messages(12));
  expect((await user.stint('run in.jsonl --out out --group-by id')).code).toBe(5);
  expect((await user.stint('resume out --json')).json).toMatchObject({
    state: 'complete',
    groups: { failed: 12 },
  });
});

test('records that failed in the revision before do not pause the next', async ({ user, model }) => {
  model.configure({ script: (call) => (numberOf(call) % 3 === 1 ? errors.invalidRequest() : undefined) });
  for (const size of [210, 211]) {
    user.write('in.jsonl', messages(size));
    expect((await user.stint('run in.jsonl --out out --json')).json).toMatchObject({
      state: 'complete',
      failed: 70,
    });
  }
});

test.for([100, 10_000])(
  'a login page pauses the job and costs nothing, with --max-tokens %i',
  async (most, { user, model }) => {
    model.configure({ script: () => reply.garbage() });
    user.write('in.jsonl', messages(200));
    const { json } = await user.stint(`run in.jsonl --out out --max-tokens ${most} --concurrency 4 --json`);
    expect(json).toMatchObject({ failed: 0, spend: { dollars: 0 }, reason: { code: 'not-the-api' } });
    expect(model.calls.length).toBeLessThan(20);
  },
);

test('usage above the worst case is not believed, and US inference costs a tenth more', async ({
  user,
  model,
}) => {
  const usages = [{ input_tokens: 2_000_000_000 }, { inference_geo: 'us' }];
  model.configure({ script: (call) => reply.text('Late.', { usage: usages[numberOf(call)] }) });
  user.write('absurd.jsonl', messages(1));
  const { spend } = (await user.stint('run absurd.jsonl --out absurd --json')).json;
  expect(spend).toMatchObject({ assumed: spend.dollars, tokens: { input: 0 } });
  expect(spend.dollars).toBeLessThan(0.002);

  user.write('us.jsonl', messages(1, 1));
  const us = (await user.stint('run us.jsonl --out us --json')).json.spend;
  expect(us.dollars).toBeCloseTo(1.1 * costOf(priceOf({}, 'claude-haiku-5-5'), us.tokens), 12);
});

test('a job that is told to wait a day says until when', async ({ user, model }) => {
  model.configure({
    script: (call) => (numberOf(call) === 5 ? errors.rateLimit({ retryAfter: 86_400 }) : undefined),
  });
  user.write('in.jsonl', messages(6));
  await user.stint('run in.jsonl --out out --detach');
  const status = await until(async () => {
    const { json } = await user.stint('status out --json');
    return json.state === 'waiting' && json.reason.code === 'rate-limited' && json;
  });
  const said = Date.parse(`${/until (.{19}) UTC/.exec(status.reason.message)?.[1]}Z`);
  expect(Math.abs(said - model.calls[0].arrivedAt - 86_400_000)).toBeLessThan(60_000);
  expect(status).toMatchObject({
    secondsLeft: null,
    reason: { remedy: expect.stringContaining('every minute') },
  });
});

test("a workspace's limit on all tokens sets the pace", async ({ user, model }) => {
  model.configure({ limits: { inputTokensPerMinute: 2e6, workspaceTokensPerMinute: 60_000 } });
  user.write('in.jsonl', messages(400));
  await user.stint('run in.jsonl --out out --detach');
  const throttle = await until(async () => (await user.stint('status out --json')).json.throttle);
  expect(throttle).toEqual({ owner: 'account', limit: 'tokens', perMinute: 60_000 });
});

test('a priced job has a budget of twice its estimate, and at least $5, until it is lifted', async ({
  user,
}) => {
  user.write('in.jsonl', messages(3));
  const first = await user.stint('run in.jsonl --out out --json');
  expect(first).toMatchObject({ json: { budget: 5 }, stderr: expect.stringContaining('budget of $5.00') });
  expect((await user.stint('run in.jsonl --out out --json')).json.budget).toBe(5);

  const dear = await user.stint(
    'run in.jsonl --out dear --fresh --prices claude-haiku-5-5=9000,9000 --estimate --json',
  );
  expect(dear.json.budget).toBeCloseTo(2 * dear.json.dollars, 1);
  expect((await user.stint('run in.jsonl --out free --model extractive --json')).json.budget).toBeNull();

  expect((await user.stint('run in.jsonl --out out --budget none --json')).json.budget).toBeNull();
  user.write('in.jsonl', messages(4));
  expect((await user.stint('run in.jsonl --out out --json')).json).toMatchObject({
    revision: 2,
    budget: null,
  });
});

test('the estimate covers a translation, every model has a price, and effort goes only where it exists', async ({
  user,
  model,
}) => {
  model.configure({ script: (call) => reply.text(/<text>\n(.*)\n<\/text>/s.exec(call.text)?.[1] ?? '') });
  user.write(
    'in.jsonl',
    messages(5).map((row) => ({ text: row.text.repeat(120) })),
  );
  const args = ['run', 'in.jsonl', '--out', 'out', '--json', '--prompt', 'Translate: {{ text }}'];
  const { dollars } = (await user.stint([...args, '--estimate'])).json;
  const ratio = dollars / (await user.stint(args)).json.spend.dollars;
  expect(ratio).toBeGreaterThan(1);
  expect(ratio).toBeLessThan(1.15);

  expect(MODELS.filter(({ id }) => priceOf({}, id) === null)).toEqual([]);
  expect(await user.stint('run in.jsonl --out old --model claude-haiku-4-5 --effort low')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no effort levels'),
  });
});
