import type { Client, Connection } from '@temporalio/client';
import { expect, vi } from 'vitest';
import { longRun, script, write } from '../agent/script.js';
import { AGENT, setUp } from '../agent/support.js';
import { errors } from '../simulator/index.js';
import { openPage } from '../support/browser.js';
import { dashboardOf, operate, sendUpdate } from '../support/dashboard.js';
import { expectCleanRun, stepper } from '../support/faults.js';
import { messages, test } from '../support/product.js';
import { until } from '../support/wait.js';
import { detailsOf, everythingOf } from './temporal.js';

// A browser suffers most when the cores are shared.
vi.setConfig({ testTimeout: 480_000 });

const runOf = (client: Client, workflowId: string) => client.workflow.getHandle(workflowId).describe();

test("Temporal's own Reset, Terminate and Cancel lose nothing, and the job is resumed from the UI", async ({
  user,
  model,
}) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(600));
  const job = (await user.stint('run in.jsonl --out out --concurrency 2 --timeout 600 --detach --json')).json;
  const { page } = await openPage();
  const ui = await operate(page, await dashboardOf(user));
  const confirm = (dialog: string) => ui.openDialog(dialog).getByTestId('confirm-modal-button').click();
  const run = () => user.temporal((client) => runOf(client, job.workflowId));
  let left: string | undefined;
  /** Presses a button of the open run, and waits for the run that follows it. */
  async function press(button: () => Promise<void>) {
    left = await ui.open(job, left);
    await button();
    await until(async () => (await run()).runId !== left);
  }
  /** Lets the calls in flight land, and no more than it must. */
  async function restsAs(state: string) {
    await until(async () => {
      steps.allowSent();
      return user.progress().state === state;
    });
  }
  const terminate = () => ui.chooseAction('Terminate').then(() => confirm('terminate'));

  await steps.advance(20);
  await press(async () => {
    await ui.chooseAction('Reset');
    await ui.openDialog('reset').locator('button[aria-haspopup]').click();
    await page
      .getByText(/^\s*\d+ - Workflow/)
      .filter({ visible: true })
      .first()
      .click();
    await confirm('reset');
  });
  await until(async () => {
    steps.allowSent();
    return (await user.sql(`select from stint.checkpoints where findings like '%"resume"%'`)).length;
  });

  await press(terminate);
  await restsAs('paused');
  await press(terminate);
  await ui.open(job, left);
  expect(await ui.read('is paused')).toContain('terminated in Temporal');
  expect(await ui.send('resume')).toBeNull();
  await steps.advance(20);

  await press(async () => {
    await page.getByRole('button', { name: 'Request Cancellation' }).click();
    await confirm('cancel');
  });
  await restsAs('cancelled');
  await until(async () => (await run()).status.name === 'COMPLETED');
  expect(user.progress().done).toBe(model.calls.length);

  left = (await run()).runId;
  await ui.goto(`${job.ui}/${left}/user-metadata`);
  await ui.chooseAction('Start Workflow Like This One');
  await page.locator('.cm-content', { hasText: job.id }).first().waitFor();
  await page.getByRole('button', { name: 'Start Workflow', exact: true }).click();
  await ui.open(job, left);
  steps.release();
  expect(await ui.send('resume')).toBeNull();
  await user.reaches('complete');
  expect(model.calls).toHaveLength(600);
  await expectCleanRun(user, model);
});

test("an agent's halts and limits are settled by updates, and its files are never named", async ({
  user,
  model,
}) => {
  setUp(user, { limits: { turns: 3 } });
  const meddle = (name: string) => () => {
    user.write(`ws/${name}`, 'by hand\n');
    return [write('work.txt', name)];
  };
  script(model, [meddle('private-undone.txt'), meddle('private-kept.txt'), [write('work.txt', 'more')]]);
  const { workflowId } = (await user.stint(AGENT)).json;
  const link = await dashboardOf(user);
  await user.temporal(async (client) => {
    const handle = client.workflow.getHandle(workflowId);
    const shows = (text: string) => until(async () => (await detailsOf(client, workflowId)).includes(text));
    await shows('1 difference after turn 1');
    await sendUpdate(link, workflowId, 'repair');
    await shows('1 difference after turn 2');
    await sendUpdate(link, workflowId, 'accept');
    await shows('has used its 3 turns');
    await sendUpdate(link, workflowId, 'resume', { turns: 10 });
    expect(await handle.result()).toMatch(/^complete/);
    expect(await everythingOf(client, workflowId)).not.toMatch(/private|work\.txt/);
  });
  expect(['undone', 'kept'].map((name) => user.exists(`ws/private-${name}.txt`))).toEqual([false, true]);
});

test('a job that continues as new is found once, by its latest run', async ({ user, model }) => {
  setUp(user, {});
  model.configure({ script: longRun(90, (n) => [write('work.txt', `${n}`)]) });
  const { workflowId } = (await user.stint(AGENT)).json;
  await user.temporal(async (client) => {
    const count = async (query: string) =>
      (await client.workflow.count(`WorkflowId="${workflowId}" AND ${query}`)).count;
    await until(async () => (await count('StintState="complete" AND StintKind="agent"')) === 1);
    await until(() => count('ExecutionStatus="ContinuedAsNew"'));
    expect(await count('StintState="running"')).toBe(0);
  });
});

test("a probe's failed trials are retried by an update", async ({ user, model }) => {
  model.configure({ script: (call) => (call.sequence === 3 ? errors.invalidRequest() : undefined) });
  const job = (await user.stint('probe --lengths 2000 --depths 50 --trials 4 --yes --json')).json;
  await user.temporal(async (client) => {
    await until(async () => (await detailsOf(client, job.workflowId)).includes('Send `retry`'));
    const handle = client.workflow.getHandle(`probe-${job.id}`);
    await sendUpdate(await dashboardOf(user), handle.workflowId, 'retry');
    expect(await handle.result()).toBe(`complete: ${job.total}/${job.total} trials (100%)`);
  });
});

test('a namespace with no room for a search attribute gets the others, and its jobs run', async ({
  user,
}) => {
  await user.temporal(async ({ connection }) => {
    const { operatorService } = connection as Connection;
    await operatorService.removeSearchAttributes({ namespace: 'default', searchAttributes: ['StintFailed'] });
    await operatorService.addSearchAttributes({ namespace: 'default', searchAttributes: { Theirs: 3 } });
  });
  await user.stint('down');
  user.write('in.jsonl', messages(7));
  const { workflowId } = (await user.stint('run in.jsonl --out out --json')).json;
  await user.temporal(async (client) => {
    await client.workflow.getHandle(workflowId).result();
    expect(await detailsOf(client, workflowId)).toContain('Jobs cannot be filtered by StintFailed');
    await until(
      async () => (await client.workflow.count('StintState="complete" AND StintDone=7')).count === 1,
    );
  });
  expect(user.read(`../home/logs/worker.log`)).toMatch(/StintFailed=INT.*could not be registered/);
});
