import { expect, onTestFinished } from 'vitest';
import { slotsFor } from '../../core/calls/concurrency.js';
import { Stint } from '../../library/index.js';
import { expectCleanRun, stepper } from '../support/faults.js';
import { messages, test } from '../support/product.js';
import { until } from '../support/wait.js';

test('what a capped worker cannot use of the concurrency goes to the others', () => {
  const workers = [null, 2, null, 100].map((maxCalls) => ({ slots: 0, maxCalls }));
  expect(workers.map((_, rank) => slotsFor(rank, workers, 33))).toEqual([11, 2, 10, 10]);
});

test('more than four workers call for one batch, each within its cap', async ({ user, model }) => {
  const { databaseUrl, temporalAddress } = JSON.parse(
    (await user.stint('up --json', { ANTHROPIC_API_KEY: undefined })).stdout,
  );
  const env = {
    STINT_HOME: user.path('home'),
    STINT_AUTOSTART: 'off',
    STINT_DATABASE_URL: databaseUrl,
    TEMPORAL_ADDRESS: temporalAddress,
  };
  const workers = Array.from({ length: 5 }, () => user.start('worker --max-calls 2', env));
  await until(() => workers.every(({ output }) => output.stdout.includes('is ready')), 200_000);
  const steps = stepper(model);
  user.write('in.jsonl', messages(640));
  const run = user.stint('run in.jsonl --out out --concurrency 20', env);

  await until(() => model.inFlight === 10);
  steps.release();
  expect((await run).code).toBe(0);
  expect(model.stats().peakInFlight).toBe(10);
  await expectCleanRun(user, model);
  for (const { child } of workers) child.kill();
  await Promise.all(workers.map(({ done }) => done));
});

test('more jobs than there are connections are submitted at once, and all finish with no complaint', async ({
  user,
  model,
}) => {
  await user.stint('up');
  const said: string[] = [];
  const stint = new Stint({ env: { ...process.env, ...user.env }, log: (line) => said.push(line) });
  onTestFinished(() => stint.close());
  const jobs = Array.from({ length: 24 }, async (_, n) => {
    const job = await stint.submit({ records: messages(2, 2 * n), out: user.path(`out-${n}`) });
    const ids = [];
    for await (const { id } of job.results()) ids.push(id);
    return [(await job.wait()).state, ids];
  });
  expect(await Promise.all(jobs)).toEqual(jobs.map((_, n) => ['complete', [`m${2 * n}`, `m${2 * n + 1}`]]));
  expect(said).toEqual([]);
  expect(model.calls).toHaveLength(48);
});
