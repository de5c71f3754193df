import { expect } from 'vitest';
import { type Call, reply } from '../simulator/index.js';
import { kill, stepper } from '../support/faults.js';
import { messages, numberOf, test } from '../support/product.js';

const recordsIn = (call: Call) =>
  [...call.text.matchAll(/<record id="(\d+)">.*?#(\d+)#/gs)].map(([, id, n]) => ({ id, n: Number(n) }));

test('a record over the budget is split with no text left unsent, and a crash repeats only pieces in flight', async ({
  user,
  model,
}) => {
  const text = Array.from(
    { length: 2000 },
    (_, n) => `Clause ${n} binds 🙂 both parties.${n % 9 === 0 ? '\n\n' : ' '}`,
  ).join('');
  user.write('in.jsonl', [{ text }, { text: '🙂'.repeat(3001) }]);
  const steps = stepper(model);
  const run = user.start('run in.jsonl --out out --window-tokens 1000 --concurrency 2');
  await steps.advance(20);
  kill((await user.stack()).pids.workers);
  steps.release();
  expect((await run.done).code).toBe(0);

  const distinct = [...new Set(model.calls.map((call) => call.text))];
  const pieces = distinct
    .filter((sent) => sent.includes('Clause'))
    .map((sent) => /<text>\n(.*)\n<\/text>/s.exec(sent)?.[1] ?? '');
  expect(pieces.sort((a, b) => text.indexOf(a) - text.indexOf(b)).join('')).toBe(text);
  expect(pieces.every((piece) => /\.\s+$/.test(piece))).toBe(true);
  expect(model.calls.length - distinct.length).toBeLessThanOrEqual(4);
  expect(model.calls.filter((call) => call.outcome === 'rejected')).toEqual([]);
  expect(Math.max(...model.calls.map((call) => call.usage?.input_tokens ?? 0))).toBeLessThanOrEqual(1000);
  expect(user.results().map((line) => line.status)).toEqual(['ok', 'ok']);
});

test('--pack redoes alone every id that did not come back exactly once, and its answers serve only jobs that pack', async ({
  user,
  model,
}) => {
  model.configure({
    script(call) {
      const packed = recordsIn(call);
      if (packed.length === 0) return reply.text(`Alone ${numberOf(call)}`);
      const pairs = packed.flatMap(({ id, n }) =>
        Array(n === 3 ? 0 : n === 4 ? 2 : 1).fill(`"${id}": "${n === 5 ? ' ' : `Packed ${n}`}"`),
      );
      return packed[0].n === 20 ? reply.maxTokens(`{${pairs}}`) : reply.text(`{${pairs}}`);
    },
  });
  user.write('in.jsonl', messages(25));
  expect((await user.stint('run in.jsonl --out out --pack 10')).code).toBe(0);

  const alone = [3, 4, 5, 20, 21, 22, 23, 24];
  expect(user.results().map((line) => line.output)).toEqual(
    messages(25).map((_, n) => `${alone.includes(n) ? 'Alone' : 'Packed'} ${n}`),
  );
  expect(model.calls).toHaveLength(3 + alone.length);
  expect(model.calls.every((call) => call.text.endsWith('no label, preamble or quotation marks.'))).toBe(
    true,
  );

  await user.stint('run in.jsonl --out second --pack 2');
  expect(user.read('second/results.jsonl')).toBe(user.read('out/results.jsonl'));
  expect(model.calls).toHaveLength(11);
  await user.stint('run in.jsonl --out unpacked');
  expect(user.results('unpacked').map((line) => line.output)).toEqual(
    messages(25).map((_, n) => `Alone ${n}`),
  );
  expect(model.calls).toHaveLength(11 + 25 - alone.length);
  model.reset();
  await user.stint('run in.jsonl --out third --fresh');
  expect(model.calls).toHaveLength(25);
});

test('large records stream through in stints of bounded size', async ({ user, model }) => {
  model.configure({ keepBodies: false });
  user.write(
    'in.jsonl',
    messages(450).map((row) => ({ ...row, text: row.text + ' and so on'.repeat(4000) })),
  );
  const { json } = await user.stint('run in.jsonl --out out --concurrency 64 --json');
  expect(json).toMatchObject({ state: 'complete', ok: 450 });
  const [{ widest }] = await user.sql(
    `select max(last - first + 1) as widest from stint.leases where job_id = $1`,
    [json.id],
  );
  expect(widest * 40_000).toBeGreaterThan(7 << 20);
  expect(widest * 40_000).toBeLessThan(9 << 20);
});

test('--estimate stores and spends nothing; --sample publishes nothing, and the full run reuses its answers', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', messages(100));
  const estimate = await user.stint('run in.jsonl --out out --estimate --json');
  expect(estimate).toMatchObject({ code: 0, json: { records: 100, calls: 100, outputTokens: 4000 } });
  expect(estimate.json.dollars).toBeCloseTo((estimate.json.inputTokens * 0.1 + 4000 * 0.5) / 1e6, 9);
  expect((await user.stint('run in.jsonl --out out --estimate --model mystery')).stdout).toContain(
    'cost unknown',
  );
  expect(await user.stint('run in.jsonl --out out --model mystery --budget 1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('mystery'),
  });
  expect(await user.sql('select from stint.jobs where out = $1', [user.path('out')])).toEqual([]);

  const sample = await user.stint('run in.jsonl --out out --sample 4 --json');
  expect(sample.json.records.map((record: { index: number }) => record.index)).toEqual([12, 36, 62, 86]);
  expect(user.exists('out')).toBe(false);
  const run = await user.stint('run in.jsonl --out out');
  expect(run.stderr).toMatch(/4 records answered from the ledger.\nEstimate: 96 calls/);
  expect(model.calls).toHaveLength(100);

  const published = user.read('out/results.jsonl');
  const trial = await user.stint('run in.jsonl --out out --sample 2 --labels late,early');
  expect(trial.stdout).toMatch(
    /\[24\] m24\n +Record +Parcel #24#.*\n +Answer +(late|early)\n +Before +The writer of record/,
  );
  expect(trial.stdout).toMatch(/Labels: \d late, \d early/);
  expect(user.read('out/results.jsonl')).toBe(published);
  expect((await user.stint('run in.jsonl --out out')).stderr).toContain('Attached to job');
});
