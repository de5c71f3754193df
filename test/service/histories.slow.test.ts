import { expect } from 'vitest';
import { stepper } from '../support/faults.js';
import { messages, test } from '../support/product.js';
import { until } from '../support/wait.js';

test('a batch continues as new in the middle of a round, at about 1,000 events', async ({ user }) => {
  // 200 stints of 32 records are one round, of at least 1,200 events.
  user.write('in.jsonl', messages(6400));
  const run = await user.stint('run in.jsonl --out out --model extractive --concurrency 4 --json');
  expect(run.json).toMatchObject({ state: 'complete', ok: 6400 });
  const lengths: number[] = [];
  await user.temporal(async (client) => {
    for (let runId: string | undefined; lengths.length === 0 || runId; ) {
      const { events } = await client.workflow.getHandle(run.json.workflowId, runId).fetchHistory();
      lengths.push(events?.length ?? 0);
      runId = events?.[0].workflowExecutionStartedEventAttributes?.continuedExecutionRunId ?? undefined;
    }
  });
  expect(lengths.length).toBeGreaterThan(1);
  expect(Math.max(...lengths)).toBeLessThan(1200);
});

test('a workflow that is terminated while no worker is up leaves its job paused', async ({ user, model }) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(200));
  const { workflowId } = (await user.stint('run in.jsonl --out out --concurrency 2 --detach --json')).json;
  await steps.advance(5);
  const [worker] = (await user.stack()).pids.workers;
  process.kill(worker, 'SIGSTOP');
  await user.temporal((client) => client.workflow.getHandle(workflowId).terminate());
  process.kill(worker, 'SIGKILL');
  steps.release();
  await until(() => ['paused', 'complete'].includes(user.progress().state));
  expect(user.progress()).toMatchObject({ state: 'paused', reason: { code: 'workflow-ended' } });
});
