import { appendFileSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { expect } from 'vitest';
import { errors, reply } from '../simulator/index.js';
import { expectCleanRun, kill } from '../support/faults.js';
import { KEY, messages, test } from '../support/product.js';
import { gate, until } from '../support/wait.js';
import { billed, numbers, RUN, realTime, shipped, sizes, upTo } from './support.js';

test('a shipment accepted just before a crash is found by its nonce, and no lookalike is cancelled', async ({
  user,
  model,
}) => {
  const held = gate();
  model.configure({ batchEndsAfter: 'never', batchCreated: () => held.opened });
  user.write('in.jsonl', messages(20));
  const run = user.start(`${RUN} --budget 1`);
  await model.waitForBatches(1);
  kill((await user.stack()).pids.workers);
  held.open();
  const params = {
    model: 'claude-haiku-5-5',
    max_tokens: 9,
    messages: [{ role: 'user' as const, content: 'Hi' }],
  };
  await new Anthropic({ baseURL: model.url, apiKey: KEY }).messages.batches.create({
    requests: upTo(20).map((n) => ({ custom_id: `theirs-${n}`, params })),
  });
  const [ours, theirs] = model.batches;
  await until(() => run.output.stderr.includes('ready to resume'));
  // Long past the time for which a shipment with no candidate is waited for.
  await user.sql(`update stint.leases set renewed_at = now() - interval '5 minutes'`);

  await user.sql(`update stint.jobs set run_state = 'cancelled', epoch = epoch + 1`);
  await until(async () => (await user.sql('select cancelled_at from stint.shipments'))[0].cancelled_at);
  await model.endBatch(theirs.id, () => 'expired');
  await until(() => theirs.downloads === 1);
  const { json: waiting } = await user.stint('resume out --detach --json');
  expect(waiting).toMatchObject({ shipments: [{ id: null, state: 'unconfirmed' }], spend: { dollars: 0 } });
  expect(waiting.shipments[0].reserved).toBeGreaterThan(0);
  await model.endBatch(ours.id);

  const { code, json } = await run.done;
  expect(code).toBe(0);
  expect(model.batches.map((batch) => batch.canceledAt)).toEqual([undefined, undefined]);
  expect(json.spend).toMatchObject({ calls: 20, assumed: 0 });
  await expectCleanRun(user, model);
});

test('a create that failed in doubt is sent again only once it cannot have arrived', async ({
  user,
  model,
}) => {
  let [creates, lists] = [0, 0];
  model.configure({
    intercept({ method }) {
      if (method === 'GET') lists++;
      else if (++creates === 1) return errors.server();
    },
    batchCreated: () => reply.drop(),
  });
  user.write('in.jsonl', messages(5));
  const run = user.start(RUN);
  await until(() => lists >= 3);
  expect(creates).toBe(1);
  await user.sql(`update stint.leases set renewed_at = now() - interval '3 minutes'`);

  expect((await run.done).code).toBe(0);
  expect(sizes(model)).toEqual([5]);
  await expectCleanRun(user, model);
});

test('the budget holds shipments to what it can cover, through a restart that loses the key', async ({
  user,
  model,
}) => {
  model.configure({ batchEndsAfter: 'never', script: () => reply.text('word '.repeat(494)) });
  user.write('in.jsonl', messages(60));
  await user.stint(`${RUN} --max-tokens 1000 --budget 0.01 --detach`);
  const first = await shipped(user, model, 1);
  await user.stint('down');
  const keyless = await user.stint('watch out --json', { ANTHROPIC_API_KEY: undefined });
  expect(keyless.json).toMatchObject({ reason: { code: 'missing-key' }, spend: { dollars: 0 } });
  expect(keyless.json.shipments[0].reserved).toBeGreaterThan(0.009);
  expect(keyless.json.shipments[0].reserved).toBeLessThanOrEqual(0.01);

  model.configure({ batchEndsAfter: 0 });
  await model.endBatch(first.id);
  const { code, json } = await user.stint('resume out --json');
  expect([code, json.reason.code]).toEqual([5, 'budget']);
  expect(model.batches.length).toBeGreaterThan(1);
  expect(realTime(model)).toEqual([]);
  expect(json.spend.dollars).toBeCloseTo(billed(model), 10);
  expect(json.spend.dollars).toBeGreaterThan(0.009);
  expect(json.spend.dollars).toBeLessThanOrEqual(0.01);
});

test('pausing, halting, revising, cancelling and switching mode lose no answer and buy none twice', async ({
  user,
  model,
}) => {
  const firstTwenty = (_: unknown, index: number) => (index < 20 ? 'run' : 'expired');
  const done = async () =>
    (await user.sql('select count(*)::int from stint.answers where job_id = $1', [id]))[0].count;
  model.configure({ batchEndsAfter: 'never', batchFate: firstTwenty });
  user.write('in.jsonl', messages(120));
  const { id } = (await user.stint(`${RUN} --detach`)).json;

  const first = await shipped(user, model, 1);
  await user.stint('pause out');
  await model.endBatch(first.id);
  await until(() => user.progress().cursor === 20);
  expect([user.progress().state, ...sizes(model)]).toEqual(['paused', 120]);

  await user.stint('resume out --detach');
  const second = await shipped(user, model, 2);
  appendFileSync(user.path('out/results.jsonl'), 'an edit\n');
  expect((await user.stint('verify out')).code).toBe(3);
  await model.endBatch(second.id);
  await until(async () => (await done()) === 40);
  expect(sizes(model)).toEqual([120, 100]);
  await user.stint('repair out');

  await shipped(user, model, 3);
  user.write('in.jsonl', messages(125));
  await user.stint(`${RUN} --detach`);
  await shipped(user, model, 4);
  expect(sizes(model)).toEqual([120, 100, 80, 5]);

  const cancelled = await user.stint('cancel out --json');
  expect(cancelled.json).toMatchObject({ state: 'cancelled', settled: true, shipments: [] });
  expect(model.batches.slice(2).map((batch) => batch.canceledAt)).toEqual([
    expect.any(Number),
    expect.any(Number),
  ]);
  expect(await done()).toBe(65);

  const run = user.start('resume out --json');
  await shipped(user, model, 5);
  await user.stint('set out --mode realtime');
  const { json } = await run.done;
  expect(json).toMatchObject({ state: 'complete', revision: 2 });
  expect(realTime(model)).toHaveLength(40);
  expect(numbers(model.calls)).toEqual(upTo(125));
  expect(json.spend.dollars).toBeCloseTo(billed(model), 10);
  await expectCleanRun(user, model);
});

test('a shipment of no use to a new brief is cancelled, and a missing one is sent again only when asked', async ({
  user,
  model,
}) => {
  model.configure({ batchEndsAfter: 'never' });
  user.write('in.jsonl', messages(12));
  await user.stint(`${RUN} --detach`);
  const first = await shipped(user, model, 1);
  const run = user.start(`${RUN} --rule Shout`);
  const second = await shipped(user, model, 2);
  expect(first.canceledAt).toBeDefined();

  second.deleted = true;
  expect((await run.done).json.reason.code).toBe('shipment-missing');
  model.configure({ batchEndsAfter: 0 });
  const { json } = await user.stint('resume out --json');
  expect(json).toMatchObject({ state: 'complete', ok: 12 });
  expect(json.spend.assumed).toBeGreaterThan(0);
  expect(sizes(model)).toEqual([12, 12, 12]);
});
