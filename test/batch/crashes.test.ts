import { statSync } from 'node:fs';
import { expect } from 'vitest';
import { expectCleanRun, kill, stepper } from '../support/faults.js';
import { messages, numberOf, test } from '../support/product.js';
import { gate, until } from '../support/wait.js';

test('a worker that is frozen, and continued after its successor has finished, changes nothing', async ({
  user,
  model,
}) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(300));
  const run = user.start('run in.jsonl --out out --concurrency 8');
  await steps.advance(100);
  const [frozen] = (await user.stack()).pids.workers;
  process.kill(frozen, 'SIGSTOP');
  steps.release();
  expect((await run.done).code).toBe(0);

  // Frozen between its lease check and its write, it writes the same bytes again, so times may change.
  const snapshot = async () => ({
    files: ['results.jsonl', 'summaries/in.jsonl.md', 'progress.json'].map((name) => [
      user.read(`out/${name}`),
      statSync(user.path(`out/${name}`)).ino,
    ]),
    ledger:
      await user.sql(`select (select count(*) from stint.calls) as calls, (select count(*) from stint.answers) as answers,
      (select json_agg(passes order by id) from stint.passes) as passes, (select json_agg(run_state order by id) from stint.jobs) as jobs`),
  });
  const before = await snapshot();
  process.kill(frozen, 'SIGCONT');
  await until(() => !kill(frozen, 0));
  expect(await snapshot()).toEqual(before);
  expect(model.calls.length - 300).toBeLessThanOrEqual(2 * 8);
  await expectCleanRun(user, model);
});

test('a worker killed after the last record, and again during recovery, still finishes', async ({
  user,
  model,
}) => {
  const last = gate();
  model.configure({ script: (call) => (numberOf(call) === 49 ? last.opened : undefined) });
  user.write('in.jsonl', messages(50));
  const run = user.start('run in.jsonl --out out');
  await until(() => user.progress().cursor === 49);
  const [first] = (await user.stack()).pids.workers;
  last.open();
  await until(
    async () => (await user.sql('select from stint.passes where total = 50 and ok = 50')).length > 0,
  );
  kill(first);
  kill(await until(async () => (await user.stack()).pids.workers.find((pid) => pid !== first)));

  expect((await run.done).code).toBe(0);
  expect(model.calls).toHaveLength(50);
  await expectCleanRun(user, model);
});

test('SIGTERM in mid-call is a restart: the calls in flight are kept and the job goes on', async ({
  user,
  model,
}) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(200));
  const run = user.start('run in.jsonl --out out --concurrency 8');
  await steps.advance(50);
  kill((await user.stack()).pids.workers, 'SIGTERM');
  steps.release();
  expect((await run.done).code).toBe(0);
  expect(model.calls).toHaveLength(200);
});

test('a job whose workflow was terminated is paused, and goes on from the ledger', async ({
  user,
  model,
}) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(400));
  const { workflowId } = (await user.stint('run in.jsonl --out out --concurrency 4 --detach --json')).json;
  await steps.advance(50);
  await user.temporal((client) => client.workflow.getHandle(workflowId).terminate());
  steps.release();
  await user.reaches('paused');
  expect(user.progress().reason.code).toBe('workflow-ended');
  expect((await user.stint('resume out')).code).toBe(0);
  expect(model.calls).toHaveLength(400);
  await expectCleanRun(user, model);
});
