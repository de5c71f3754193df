import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { errors, startSimulator } from '../simulator/index.js';
import { expectCleanRun, stepper } from '../support/faults.js';
import { KEY, messages, numberOf, test } from '../support/product.js';
import { gate, until } from '../support/wait.js';

const NO_ACCESS = { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined };

test('with no key, run exits 2 and names the choices; extractive needs none', async ({ user }) => {
  user.write('in.jsonl', [
    { text: 'Hello. The boiler in the east wing leaks, and the boiler room floods. Thanks.' },
  ]);
  const refused = await user.stint('run in.jsonl --out out --json', NO_ACCESS);
  expect(refused).toMatchObject({ code: 2, json: { error: { code: 'no-key' } } });
  expect(refused.stderr).toMatch(/ANTHROPIC_API_KEY.*ANTHROPIC_BASE_URL.*--model extractive/s);

  expect((await user.stint('run in.jsonl --model extractive', NO_ACCESS)).code).toBe(0);
  expect(user.results(`stint-out/${readdirSync(user.path('stint-out'))[0]}`)[0].output).toBe(
    'The boiler in the east wing leaks, and the boiler room floods.',
  );
  expect((await user.stint('run in.jsonl --out out', NO_ACCESS)).code).toBe(2);
  expect(user.exists('out')).toBe(false);
});

test('a local server needs no key', async ({ user, model }) => {
  model.configure({ compatible: true });
  user.write('in.jsonl', messages(3));
  expect(
    (await user.stint('run in.jsonl --out out --model tiny', { ANTHROPIC_API_KEY: undefined })).code,
  ).toBe(0);
  await expectCleanRun(user, model);
});

test('bad usage and bad input exit 2 before anything is spent or stored', async ({ user, model }) => {
  user.write(
    'in.jsonl',
    `${messages(2500)
      .map((row) => JSON.stringify(row))
      .join('\n')}\n{"id": "cut\n`,
  );
  user.write('good.jsonl', messages(1));
  user.write('theirs/results.jsonl', 'precious\n');
  const refusals = [
    ['run in.jsonl --out out', /in\.jsonl.*line 2,?501/],
    ['run good.jsonl --out theirs', /already holds results\.jsonl/],
    ['run good.jsonl --out good.jsonl/out', /is a file/],
    ['run good.jsonl --out out --concurrency 0', /whole number/],
    ['run good.jsonl --out out --prompt {{txet}}', /\{\{ txet \}\}, which no record has.*text/s],
    ['run good.jsonl --out .', /good\.jsonl is in the output folder/],
    ['status out', /No job has/],
  ] as const;
  for (const [command, message] of refusals) {
    expect(await user.stint(command)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  }
  expect(model.calls).toHaveLength(0);
  expect(user.read('theirs/results.jsonl')).toBe('precious\n');
  expect(await user.sql('select from stint.jobs where out = $1', [user.path('out')])).toEqual([]);
});

test('killing the command leaves the job running, and a cancelled job can be resumed', async ({
  user,
  model,
}) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(200));
  const run = user.start('run in.jsonl --out out --concurrency 4');
  await steps.advance(20);
  run.child.kill('SIGKILL');
  await steps.advance(20);

  const cancelling = user.start(`cancel ${user.progress().job.slice(0, 5)} --json`);
  await user.isSetTo('cancelled');
  steps.release();
  const cancelled = await cancelling.done;
  expect(cancelled).toMatchObject({ code: 0, json: { state: 'cancelled', done: model.calls.length } });
  expect(cancelled.json.done).toBeLessThan(200);
  expect((await user.stint('resume out')).code).toBe(0);
  expect(model.calls).toHaveLength(200);
  await expectCleanRun(user, model);
});

test('starting the stack resumes running jobs, never paused ones, and a job without its key waits', async ({
  user,
  model,
}) => {
  model.configure({ latency: 200 });
  user.write('in.jsonl', messages(400));
  user.write('other.jsonl', messages(400, 1000));
  await user.stint('run in.jsonl --out out --concurrency 2 --detach');
  await user.stint('run other.jsonl --out other --concurrency 2 --detach');
  const paused = await user.stint('pause other --json');
  expect(paused.json).toMatchObject({ state: 'paused', settled: true });
  expect((await user.stint('down --json')).json).toEqual({ stopped: true });

  const calls = model.calls.length;
  const waiting = await user.stint('watch out --json', NO_ACCESS);
  expect(waiting).toMatchObject({ code: 5, json: { state: 'waiting', reason: { code: 'missing-key' } } });
  expect(model.calls).toHaveLength(calls);

  model.configure({ latency: 0 });
  await user.sql(`update stint.jobs set host = 'its-former-name' where out = $1`, [user.path('out')]);
  expect((await user.stint(`watch ${waiting.json.id}`)).code).toBe(0);
  expect(await user.stint('status other --json')).toMatchObject({
    code: 5,
    json: { state: 'paused', done: paused.json.done },
  });
  expect(model.calls).toHaveLength(400 + paused.json.done);
});

test("a corrected key takes effect at once, goes only to the job's endpoint, and is stored nowhere", async ({
  user,
  model,
}) => {
  const wrong = 'sk-test-mistyped-9876543210';
  model.configure({
    script: (call) =>
      call.key === KEY ? undefined : errors.authentication({ message: `bad key ${call.key}` }),
  });
  user.write('in.jsonl', messages(20));
  const refused = await user.stint('run in.jsonl --out out --json', { ANTHROPIC_API_KEY: wrong });
  expect(refused).toMatchObject({
    code: 5,
    json: { state: 'paused', failed: 0, reason: { code: 'bad-key' } },
  });
  expect((await user.stint('run in.jsonl --out out')).code).toBe(0);

  const elsewhere = await startSimulator();
  user.write('in.jsonl', messages(21));
  const pinned = await user.stint('run in.jsonl --out out', {
    ANTHROPIC_BASE_URL: elsewhere.url,
    ANTHROPIC_API_KEY: 'sk-test-elsewhere',
  });
  await elsewhere.close();
  expect(pinned).toMatchObject({ code: 0, stderr: expect.stringContaining(`pinned to ${model.url}`) });
  expect(elsewhere.calls).toHaveLength(0);
  expect(model.calls.at(-1)?.key).toBe(KEY);

  await user.stint('down');
  const files = [user.home, user.dir]
    .flatMap((root) => readdirSync(root, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile());
  expect(files.length).toBeGreaterThan(100);
  expect(
    files
      .map((entry) => join(entry.parentPath ?? entry.path, entry.name))
      .filter((path) => readFileSync(path).includes('sk-test-')),
  ).toEqual([]);
});

test('up and doctor describe the stack, and another home can use it as external services', async ({
  user,
  model,
}) => {
  const { json: up } = await user.stint('up --json');
  expect(up).toEqual({
    databaseUrl: expect.stringMatching(/^postgres/),
    temporalAddress: expect.stringMatching(/^127\.0\.0\.1:\d+$/),
    ui: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
    pids: {
      supervisor: expect.any(Number),
      postgres: expect.any(Number),
      temporal: expect.any(Number),
      workers: [expect.any(Number)],
    },
  });
  expect(await user.stint('doctor --json')).toMatchObject({ code: 0, json: { ok: true } });

  const external = {
    STINT_HOME: user.path('second'),
    STINT_DATABASE_URL: up.databaseUrl,
    TEMPORAL_ADDRESS: up.temporalAddress,
  };
  const worker = user.start('worker', external);
  await until(() => worker.output.stdout.includes('is ready'));
  user.write('in.jsonl', messages(300));
  const run = await user.stint('run in.jsonl --out out --concurrency 6', external);
  await user.stint('down', external);
  expect(run.code).toBe(0);
  expect(model.calls).toHaveLength(300);
  await expectCleanRun(user, model);
  worker.child.kill('SIGTERM');
  expect((await worker.done).code).toBe(0);
});

test('retry on a cancelled job sends the failed records and no others', async ({ user, model }) => {
  const held = gate();
  model.configure({
    script: (call) => (call.sequence <= 2 ? errors.http(400) : call.sequence > 10 ? held.opened : undefined),
  });
  user.write('in.jsonl', messages(100));
  await user.stint('run in.jsonl --out out --concurrency 2 --detach');
  await model.waitForCalls(12);
  const cancelling = user.start('cancel out');
  await user.isSetTo('cancelled');
  held.open();
  await cancelling.done;

  const calls = model.calls.length;
  expect(await user.stint('retry out --json')).toMatchObject({
    code: 5,
    json: { state: 'cancelled', failed: 0, done: calls },
  });
  expect(model.calls).toHaveLength(calls + 2);
});

test("a request that a firewall forbids fails alone, and a command that fails leaves the job's key alone", async ({
  user,
  model,
}) => {
  const held = gate();
  model.configure({
    keys: [KEY],
    script: (call) => (numberOf(call) === 3 ? errors.permission() : held.opened),
  });
  user.write('in.jsonl', messages(20));
  const run = user.start('run in.jsonl --out out --concurrency 2 --json');
  await model.waitForCalls(1);
  expect((await user.stint('run missing.jsonl --out other', { ANTHROPIC_API_KEY: 'stale-key' })).code).toBe(
    2,
  );
  held.open();
  expect(await run.done).toMatchObject({ code: 4, json: { ok: 19, failed: 1 } });
});

test('a TLS failure pauses the job with its cause, and costs nothing', async ({ user, model }) => {
  user.write('in.jsonl', messages(5));
  const run = await user.stint('run in.jsonl --out out --json', {
    ANTHROPIC_BASE_URL: model.url.replace('http', 'https'),
  });
  expect(run).toMatchObject({ code: 5, json: { reason: { code: 'tls' }, spend: { dollars: 0 } } });
});
