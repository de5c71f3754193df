import { expect } from 'vitest';
import { expectCleanRun, stepper } from '../support/faults.js';
import { messages, test } from '../support/product.js';
import { until } from '../support/wait.js';

test("a worker replaces another build's workflow, and leaves its own build's alone", async ({
  user,
  model,
}) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(60));
  const { id, workflowId } = (await user.stint('run in.jsonl --out out --concurrency 2 --detach --json'))
    .json;
  await steps.advance(10);
  const pausing = user.stint('pause out');
  await user.isSetTo('paused');
  await until(() => {
    steps.allowSent();
    return user.progress().state === 'paused';
  });
  await pausing;
  const describe = () => user.temporal((client) => client.workflow.getHandle(workflowId).describe());
  const restart = () => user.stint('down').then(() => user.stint('up'));

  const own = await describe();
  await restart();
  expect((await describe()).runId).toBe(own.runId);

  // As 0.1.0 started it, with no build in its memo.
  const { firstExecutionRunId: old } = await user.temporal(async (client) => {
    const order = { workflowId, taskQueue: own.taskQueue, args: [id] };
    const started = await client.workflow.start('batch', {
      ...order,
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    });
    await until(
      async () => (await client.workflow.count(`RunId="${started.firstExecutionRunId}"`)).count > 0,
    );
    return started;
  });
  await restart();
  const replaced = await describe();
  expect(replaced.runId).not.toBe(old);
  expect(replaced.memo).toEqual(own.memo);

  expect((await user.stint('status out --json')).json).toMatchObject({ state: 'paused', reason: null });
  steps.release();
  expect((await user.stint('resume out')).code).toBe(0);
  await expectCleanRun(user, model);
});
