import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { z } from 'zod';
import { defineCheck, defineTool, type Hook, type JobStatus } from '../../library/index.js';
import { FINISH, script, write } from '../agent/script.js';
import { reply } from '../simulator/index.js';
import { messages, numberOf } from '../support/product.js';
import { gate, until } from '../support/wait.js';
import { all, at, node, test, waitsFor } from './support.js';

test("the docs' examples compile against the built package, do what they say, and exit", async ({
  user,
  model,
}) => {
  const page = readFileSync(at('docs/library.md'), 'utf8');
  const examples = [...page.matchAll(/```ts\n\/\/ (\w+\.ts)\n(.*?)```/gs)];
  expect(examples).toHaveLength(page.split('```ts').length - 1);
  for (const [, name, code] of examples) user.write(name, code);
  cpSync(at('test/library/fixtures/types.ts'), user.path('types.ts'));
  cpSync(at('examples/tickets.csv'), user.path('tickets.csv'));
  mkdirSync(user.path('node_modules'));
  for (const [name, target] of Object.entries({
    stint: '',
    zod: 'node_modules/zod',
    '@types': 'node_modules/@types',
  }))
    symlinkSync(at(target), user.path(`node_modules/${name}`));
  user.write('package.json', '{"type": "module"}');
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2022', types: ['node'] };
  user.write('tsconfig.json', JSON.stringify({ compilerOptions }));

  const { stdout: files } = await node(user, at('node_modules/typescript/bin/tsc'), '--listFiles').catch(
    (e) => e,
  );
  expect(files.match(/.*error TS.*/g)).toBeNull();
  expect(files).toContain('dist/library/index.d.ts');
  expect(files).not.toMatch(/drizzle|@temporalio|\/pg[/-]|@anthropic-ai/);

  const ticket = { product: 'router', urgency: 'high', due: '2031-03-02' };
  const invoice = { number: 'A-17', net: 1000, tax: 200, total: 1200 };
  model.configure({
    script({ text }) {
      if (text.includes('Choose exactly one label')) return reply.text('bug');
      if (!text.includes('Invoice A-17')) return reply.text(JSON.stringify(ticket));
      return reply.text(JSON.stringify(text.includes('must add up') ? invoice : { ...invoice, total: 1000 }));
    },
  });
  const [triage, labels, invoices] = await Promise.all(
    ['triage.js', 'labels.js', 'invoices.js'].map((name) => node(user, name)),
  );
  expect(triage.stdout).toBe('T-1 ROUTER high 2031\nT-2 ROUTER high 2031\ncomplete\n');
  expect(JSON.parse(labels.stdout)).toEqual({ bug: 5, billing: 0, other: 0 });
  expect(invoices.stdout).toBe('complete [ 1200 ]\n');

  user.write('case/complaint.md', 'Order A-17 came broken.');
  const agent = script(model, [
    [['refund', { order: 'A-17', cents: 950 }]],
    [FINISH],
    [write('reply.md', 'A-17')],
  ]);
  const refund = await node(user, 'refund.js');
  expect(refund.stdout).toBe('approving refund {"order":"A-17","cents":950}\ncomplete [ 950 ]\n');
  expect(agent.after(0)).toContain('Refunded 9.50.');
  expect(agent.after(1)).toContain('ENOENT');
  expect(examples).toHaveLength(4);
});

test('results stream while the job runs, and the reader may leave, abort, or find it stopped', async ({
  user,
  model,
  stint,
  said,
}) => {
  const rest = gate();
  let isMended = false;
  model.configure({
    async script(call) {
      const n = numberOf(call);
      if (n >= 3) await rest.opened;
      return reply.text(n === 1 && !isMended ? 'no' : JSON.stringify({ n }));
    },
  });
  const schema = z.object({
    n: z
      .int()
      .refine((n) => n !== 2, 'is unlucky')
      .transform(String),
  });
  const options = { records: messages(6), out: user.path('out'), schema, concurrency: 6 };
  expect(await stint.estimate(options)).toMatchObject({ records: 6, answered: 0, calls: 6 });
  const job = await stint.submit(options);
  expect(said.join()).toContain('demands more of n than JSON Schema can say');

  const stopper = new AbortController();
  const reading = job.results({ signal: stopper.signal });
  const first = [await reading.next(), await reading.next(), await reading.next()].map(({ value }) => value);
  expect(first).toMatchObject([
    { id: 'm0', source: 'records', status: 'ok', output: { n: '0' } },
    { status: 'failed', output: null, error: 'the answer is not JSON' },
    { status: 'invalid', output: null, error: 'n: is unlucky' },
  ]);
  const waiting = reading.next();
  stopper.abort(new Error('enough'));
  await expect(waiting).rejects.toThrow('enough');
  for await (const _ of job.results()) break;
  expect(await all(job.results({ from: 1, follow: false }))).toHaveLength(2);

  await model.waitForCalls(7);
  await job.pause();
  rest.open();
  await job.wait();
  await job.resume({ budget: 3 });
  expect((await all(job.watch())).at(-1)).toMatchObject({ state: 'complete', failed: 1, budget: 3 });
  isMended = true;
  expect(await job.retry()).toBe(1);
  expect((await all(job.results())).map(({ output }) => output?.n)).toEqual([
    '0',
    '1',
    undefined,
    '3',
    '4',
    '5',
  ]);
  await job.wait();

  user.write('out/results.jsonl', 'gone');
  await job.repair();
  expect((await job.wait()).state).toBe('complete');
  expect(user.results()[0].output).toEqual({ n: 0 });
  expect(await stint.search('"depot 4"', { job: job.id })).toMatchObject([{ id: 'm4' }]);
  expect(await stint.search('depot unheardof', { job: job.id, all: true })).toEqual([]);
  expect((await stint.show(job.id, 4, { around: 1 })).records.map(({ id }) => id)).toEqual([
    'm3',
    'm4',
    'm5',
  ]);
  expect((await stint.job(user.path('out'))).id).toBe(job.id);

  const stalled = await stint.submit({ ...options, checks: [{ use: 'absent' }] });
  const abandoned = all(stalled.results()).catch((error) => error);
  await until(() => said.join().includes('is waiting. No worker has the answer check absent.'));
  await stalled.cancel();
  expect(await abandoned).toMatchObject({ name: 'StintError', code: 'job-stopped' });
});

test('a submission that fails leaves no job, and says why with a code', async ({ user, stint }) => {
  const out = user.path('out');
  const codeOf = (options: object) => stint.submit({ out, ...options } as never).catch((error) => error);
  expect(await codeOf({ records: ['a'], maxtokens: 5 })).toMatchObject({
    code: 'bad-options',
    message: 'maxtokens: unknown key; did you mean maxTokens?',
  });
  expect((await codeOf({ records: 'a.csv' })).code).toBe('bad-options');
  expect((await codeOf({ records: [] })).code).toBe('input-empty');
  expect((await codeOf({ records: ['a', 7] })).message).toContain('records, item 2: expected an object');
  expect((await codeOf({ records: ['a'], schema: z.object({ at: z.date() }) })).code).toBe('bad-schema');

  const own = Object.assign(new Error('my database went away'), { code: 'ECONNRESET' });
  async function* records(last: () => Promise<never>) {
    yield* messages(2500);
    await last();
  }
  expect(await codeOf({ records: records(() => Promise.reject(own)) })).toBe(own);
  const stopper = new AbortController();
  const stall = () => new Promise<never>(() => stopper.abort(own));
  expect(await codeOf({ records: records(stall), signal: stopper.signal })).toBe(own);
  expect((await stint.list()).filter((job) => job.out === out)).toEqual([]);

  await expect(stint.startWorker({ checks: [{ name: 'idle' }] })).rejects.toMatchObject({
    code: 'bad-worker',
  });
  const closing = () => new Promise<never>(() => void stint.close());
  expect((await codeOf({ records: records(closing) })).code).toBe('closed');
});

test('no answer is kept without its custom check, whose name is in its key', async ({
  user,
  model,
  stint,
  said,
}) => {
  const good = (text: string) => (text.includes('must be loud') ? 'LOUD' : 'quiet');
  model.configure({
    script: ({ text }) =>
      reply.text(text.includes('"1" to "2"') ? '{"1": "LOUD", "2": "quiet"}' : good(text)),
  });
  let verdict: (output: unknown) => unknown = () => false;
  const loud = (name: string) => defineCheck({ name, answer: async (output) => verdict(output) as string });
  const options = {
    records: messages(2),
    out: user.path('out'),
    checks: [{ use: 'loud@1' }],
    concurrency: 1,
  };

  await stint.startWorker({ checks: [loud('loud@2')] });
  const job = await stint.submit(options);
  expect((await waitsFor(job, 'missing-code', 'the answer check loud@1')).state).toBe('waiting');
  expect(model.calls).toHaveLength(0);

  const worker = await stint.startWorker({ checks: [loud('loud@1')] });
  const broken = await job.wait();
  expect(broken).toMatchObject({ state: 'paused', done: 0, reason: { code: 'check-broken' } });
  expect(broken.spend.calls).toBe(model.calls.length);
  expect(said.join()).toContain('this one returned false');

  verdict = (output) => (output === 'LOUD' ? undefined : 'it must be loud');
  await job.resume({ pack: 2 });
  expect((await all(job.results())).map(({ output }) => output)).toEqual(['LOUD', 'LOUD']);
  await job.wait();
  await worker.stop();

  model.reset();
  expect((await (await stint.submit(options)).wait()).state).toBe('complete');
  expect(model.calls).toHaveLength(0);
  await stint.submit({ ...options, checks: [{ use: 'loud@2' }], mode: 'batch' });
  expect(await job.wait()).toMatchObject({ state: 'complete', revision: 2, ok: 2 });
  expect(model.calls.map((call) => Boolean(call.batch))).toEqual([true, true, false, false]);

  user.write('out/results.jsonl', user.read('out/results.jsonl').replace('LOUD', 'quiet'));
  expect((await user.stint('repair out --accept')).stderr).toContain(
    'only a worker can run the custom check',
  );
});

test('a hook gets every result in order, through throws and a change of worker, and then the stop', async ({
  user,
  stint,
  said,
}) => {
  const calls: (number | string)[] = [];
  let isDown = true;
  const hook: Hook = {
    name: 'sink',
    onResults(results) {
      if (isDown && results.some(({ index }) => index >= 250)) throw new Error('the warehouse is shut');
      calls.push(...results.map(({ index }) => index));
    },
    onStop: ({ state }) => calls.push(state),
  };
  const first = await stint.startWorker({ hooks: [hook] });
  const job = await stint.submit({
    records: messages(450),
    out: user.path('out'),
    model: 'extractive',
    hooks: ['sink'],
  });
  const failing = await waitsFor(job, 'hook-failing');
  expect(failing.reason?.message).not.toContain('warehouse');
  expect(said.join()).toContain('the warehouse is shut');
  await until(() => user.results().length === 450);

  await first.stop();
  await waitsFor(job, 'missing-code', 'the hook sink');
  isDown = false;
  await Promise.all([stint.startWorker({ hooks: [hook] }), stint.startWorker({ hooks: [hook] })]);
  expect((await job.wait()).state).toBe('complete');
  await stint.close();
  expect(calls).toEqual([...Array(450).keys(), 'complete']);
});

test("a client that closes gives a stopped job's last results to its hook, and starts no more workers", async ({
  user,
  model,
  stint,
}) => {
  const held = gate();
  model.configure({ script: () => held.opened.then(() => reply.text('Late.')) });
  const calls: unknown[] = [];
  const hook: Hook = {
    name: 'last',
    onResults: (results) => calls.push(...results.map(({ output }) => output)),
    onStop: ({ state }) => calls.push(state),
  };
  const first = await stint.startWorker({ hooks: [hook] });
  const job = await stint.submit({ records: messages(1), out: user.path('out'), hooks: ['last'] });
  await model.waitForCalls(1);
  await first.stop();
  await job.pause();
  held.open();
  await job.wait();

  await stint.startWorker({ hooks: [hook] });
  const closing = stint.close();
  await expect(stint.startWorker({ hooks: [hook] })).rejects.toMatchObject({ code: 'closed' });
  await closing;
  expect(calls).toEqual(['Late.', 'paused']);
});

test("a custom tool's input is checked, its output shaped, and its unknown outcome put to a person", async ({
  user,
  model,
  stint,
}) => {
  user.write('ws/fixed.txt', 'as it was');
  const act = defineTool({
    name: 'act',
    description: 'Acts.',
    input: z.object({ how: z.string().refine((how) => how !== 'oddly', 'is not a way') }),
    timeout: 2,
    run({ how }, { workspace }) {
      if (how === 'fail') return new Error('Nothing was done.');
      if (how === 'meddle') return writeFileSync(join(workspace, 'fixed.txt'), 'changed');
      if (how === 'hang') return new Promise(() => {});
      if (how === 'throw') throw new Error('half done');
      return 'a long line of output\n'.repeat(5000);
    },
  });
  const ways = ['oddly', 'forbidden', 'fail', 'meddle', 'talk', 'throw', 'hang'];
  const agent = script(
    model,
    ways.map((how) => [['act', { how }]]),
  );
  const job = await stint.submitAgent({
    workspace: user.path('ws'),
    brief: 'Act.',
    checks: 'none',
    tools: [{ use: 'act' }],
    rules: [
      { text: 'Keep within bounds.', protect: 'fixed.txt', deny: { tool: 'act', matches: 'forbidden' } },
    ],
  });
  await waitsFor(job, 'missing-code', 'the tool act');
  expect(model.calls).toHaveLength(0);
  await stint.startWorker({ tools: [act] });

  for (const why of ['It threw', 'It timed out']) {
    const {
      reason,
      agent: { held },
    } = (await job.wait()) as JobStatus & { agent: object };
    expect([reason?.code, held?.why]).toEqual(['unknown-outcome', expect.stringContaining(why)]);
    await job.deny(held?.id ?? '');
  }
  expect((await job.wait()).state).toBe('complete');
  expect(agent.after(0)).toContain('how: is not a way');
  expect(agent.after(1)).toContain('Keep within bounds.');
  expect(agent.after(2)).toContain('Nothing was done.');
  expect(agent.after(3)).toContain('fixed.txt is protected, and was put back');
  expect(user.read('ws/fixed.txt')).toBe('as it was');
  expect(agent.after(4).length).toBeLessThan(25_000);
  expect(agent.after(4)).toContain('t5.1');
});
