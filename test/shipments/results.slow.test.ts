import { expect } from 'vitest';
import { fillFrame } from '../../core/windows/frame.js';
import { errors, reply } from '../simulator/index.js';
import { expectCleanRun } from '../support/faults.js';
import { messages, numberOf, test } from '../support/product.js';
import { until } from '../support/wait.js';
import { billed, numbers, RUN, realTime, shipped, sizes, upTo } from './support.js';

test('a shipment that expires with 70 of 100 answered keeps the 70 and sends 30 again, at half price', async ({
  user,
  model,
}) => {
  model.configure({ batchEndsAfter: 'never' });
  user.write('in.jsonl', messages(100));
  const full = await user.stint('run in.jsonl --out out --estimate --json');
  const half = await user.stint(`${RUN} --estimate`);
  expect(half.json).toMatchObject({ dollars: full.json.dollars / 2, seconds: null });

  const run = user.start(`${RUN} --max-tokens 9000`);
  const first = await shipped(user, model, 1);
  expect((await user.stint('status out --json')).json).toMatchObject({
    state: 'running',
    mode: 'batch',
    done: 0,
    rate: null,
    secondsLeft: null,
    shipments: [{ id: first.id, state: 'open', records: 100 }],
  });
  await until(() => run.output.stderr.includes('shows no progress until a shipment ends'));

  const [stored] = await user.sql('select "window" from stint.shipped_requests where number = 7');
  const blocks = await user.sql('select hash, text from stint.blocks');
  const [frame, ...texts] = upTo(stored.window.length / 32).map(
    (at) => blocks.find(({ hash }) => hash.equals(stored.window.subarray(32 * at, 32 * at + 32))).text,
  );
  expect(fillFrame(frame, texts)).toEqual(first.entries[7].params);

  await model.endBatch(first.id, (_, index) => (index < 70 ? 'run' : 'expired'));
  const second = await shipped(user, model, 2);
  expect(user.results()).toHaveLength(70);
  await model.endBatch(second.id);

  const { code, json } = await run.done;
  expect(code).toBe(0);
  expect(sizes(model)).toEqual([100, 30]);
  expect(realTime(model)).toEqual([]);
  expect(json).toMatchObject({ shipments: [], spend: { calls: 100, assumed: 0 } });
  expect(json.spend.dollars).toBeCloseTo(billed(model), 10);
  await expectCleanRun(user, model);
});

test('errors, failed checks, long records and a small remainder finish in real time', async ({
  user,
  model,
}) => {
  model.configure({
    batchFate: (_, index) => (index === 1 ? 'errored' : index === 2 ? 'expired' : 'run'),
    script(call) {
      if (numberOf(call) === 3 && call.batch) return reply.text('Dear [Your Name]');
      if (numberOf(call) === 4) return reply.refusal();
    },
  });
  user.write('in.jsonl', [...messages(30), { id: 'long', text: 'Parcel #99# was lost. '.repeat(400) }]);
  const { code, json } = await user.stint(`${RUN} --window-tokens 2000`);

  expect(code).toBe(4);
  expect(sizes(model)).toEqual([30]);
  expect(
    numbers(realTime(model))
      .filter((n) => n < 30)
      .sort(),
  ).toEqual([1, 2, 3]);
  expect(realTime(model).find((call) => numberOf(call) === 3)?.text).toContain('unfilled placeholder');
  expect(json).toMatchObject({ ok: 30, failed: 1, failures: [{ first: 4, error: 'the model refused' }] });
  expect(json.spend.dollars).toBeCloseTo(billed(model), 10);

  model.configure({ script: undefined, batchFate: undefined });
  expect((await user.stint('retry out')).code).toBe(0);
  expect(sizes(model)).toEqual([30, 1]);
});

test('packs and labels are shipped, without the schema if it is refused; samples are not', async ({
  user,
  model,
}) => {
  model.configure({
    script(call) {
      if (call.body.includes('"enum"') && call.batch)
        return errors.invalidRequest({ message: 'output_config: Extra inputs are not permitted' });
      const count = Number(/each of the (\d+) records/.exec(call.text)?.[1] ?? 0);
      if (count === 0) return;
      // The last of a full pack goes unanswered.
      return reply.json(Object.fromEntries(upTo(Math.min(9, count)).map((n) => [n + 1, 'late'])));
    },
  });
  user.write('in.jsonl', messages(40));
  const { code, json } = await user.stint(`${RUN} --pack 10 --labels late,early --group-by role`);
  expect(code).toBe(0);
  expect(json).toMatchObject({ ok: 40, groups: { ok: 2 } });
  expect(sizes(model)).toEqual([4, 4]);
  expect(numbers(realTime(model))).toEqual([9, 19, 29, 39]);

  model.configure({ script: undefined });
  user.write('other.jsonl', messages(3, 100));
  expect((await user.stint('run other.jsonl --out out --sample 2')).code).toBe(0);
  expect(model.batches).toHaveLength(2);
});

test("groups' summaries are shipped too", async ({ user, model }) => {
  user.write('in.jsonl', messages(4));
  expect((await user.stint(`${RUN} --group-by role`)).json).toMatchObject({ ok: 4, groups: { ok: 2 } });
  expect([sizes(model), realTime(model)]).toEqual([[4, 2], []]);
});

test('a large job has several shipments open at once, and a cut download counts nothing twice', async ({
  user,
  model,
}) => {
  model.configure({
    batchEndsAfter: 'never',
    cutResultsAfter: (batch) => (batch === model.batches[0] && batch.downloads === 1 ? 2500 : undefined),
  });
  user.write('in.jsonl', messages(10_020));
  const run = user.start(`${RUN} --budget 10`);
  await shipped(user, model, 2);
  expect(sizes(model)).toEqual([10_000, 20]);
  for (const { id } of model.batches.toReversed()) await model.endBatch(id);

  const { json } = await run.done;
  expect(model.batches[0].downloads).toBe(2);
  expect(json).toMatchObject({ state: 'complete', spend: { calls: 10_020, assumed: 0 } });
  expect(json.spend.dollars).toBeCloseTo(billed(model), 10);
  await expectCleanRun(user, model);
});

test('refusals that are scattered over a shipment are no run of failures', async ({ user, model }) => {
  user.write('in.jsonl', messages(300));
  model.configure({ script: (call) => (numbers([call])[0] % 5 === 0 ? reply.refusal() : undefined) });
  expect((await user.stint(RUN)).json).toMatchObject({ state: 'complete', ok: 240, failed: 60 });
});

test('nothing falls back to full price unasked', async ({ user, model }) => {
  user.write('in.jsonl', messages(30));
  const builtIn = await user.stint(`${RUN} --model extractive`);
  expect([builtIn.code, builtIn.said]).toEqual([2, expect.stringContaining('no batch mode')]);

  const pausesWith = async (command: string) => {
    const { code, json } = await user.stint(command);
    return code === 5 ? json.reason.code : code;
  };
  model.configure({ compatible: true });
  expect(await pausesWith(RUN)).toBe('no-message-batches');
  model.configure({
    compatible: false,
    intercept: ({ method }) => (method === 'POST' ? errors.spendCap() : undefined),
  });
  expect(await pausesWith('resume out --json')).toBe('spend-cap');
  model.configure({ intercept: undefined, script: () => errors.noCredit() });
  expect(await pausesWith('resume out --json')).toBe('no-credit');
  // This one comes back bad while the job is paused, and resuming must still not buy it at full price unasked.
  model.configure({ script: () => reply.empty(), batchEndsAfter: 'never' });
  await user.stint('resume out --detach');
  await model.waitForBatches(2);
  await user.stint('pause out');
  await model.endBatch(model.batches[1].id);
  await until(async () => (await user.sql('select from stint.jobs where held_reason is not null')).length);
  expect(await pausesWith('resume out --json')).toBe('stragglers');
  expect(sizes(model)).toEqual([30, 30]);
  expect(realTime(model)).toEqual([]);

  model.configure({ script: undefined });
  expect((await user.stint('resume out')).code).toBe(0);
  expect(numbers(realTime(model))).toEqual(upTo(30));
});
