import { expect, vi } from 'vitest';
import { script, type Use } from '../agent/script.js';
import { AGENT, postServer, setUp } from '../agent/support.js';
import { errors } from '../simulator/index.js';
import { openPage } from '../support/browser.js';
import { dashboardOf, operate } from '../support/dashboard.js';
import { expectCleanRun } from '../support/faults.js';
import { messages, numberOf, test } from '../support/product.js';
import { gate, until } from '../support/wait.js';
import { detailsOf, everythingOf } from './temporal.js';

// A browser suffers most when the cores are shared.
vi.setConfig({ testTimeout: 480_000 });

test('a batch is followed, paused, found, resumed and retried in the Temporal UI', async ({
  user,
  model,
}) => {
  const [rest, mended] = [gate(), { is: false }];
  model.configure({
    async script(call) {
      if (numberOf(call) >= 40) await rest.opened;
      if (numberOf(call) === 50 && !mended.is)
        return errors.invalidRequest({ message: `Not this: ${call.text}` });
    },
  });
  user.write('in.jsonl', messages(100));
  const job = (
    await user.stint('run in.jsonl --out Tickets --concurrency 2 --timeout 600 --budget 5 --detach --json')
  ).json;
  expect(job.workflowId).toBe(`batch-tickets-${job.id}`);
  const { page } = await openPage();
  const ui = await operate(page, await dashboardOf(user));

  const list = page.url();
  await ui.open(job);
  expect(await ui.send('repair')).toContain('The job is not halted');
  expect(await ui.send('pause')).toBeNull();
  rest.open();
  await user.reaches('paused', 'Tickets');

  await until(async () => {
    await page.goto(list);
    const row = await page.getByRole('row', { name: job.workflowId }).innerText();
    return /paused\s+true\s+\d+% of 100\s+0\.00\d+/.test(row);
  }, 120_000);
  const attention = /Needs attention: (\S+)/.exec((await user.stint('list')).stderr)?.[1] ?? '';
  await ui.openFrom(attention, job.workflowId);
  const paused = await ui.read(`${user.progress('Tickets').done}/100 records`);
  expect(paused).toMatch(/is paused.*Why: A person paused it.*What to do: Send resume/s);
  expect(paused).toMatch(/█*░+.*Spent +\$0\.\d+ of \$5\.00.*Checkpoint +ok/s);
  expect(await ui.send('resume', { budget: 'lots' })).toContain('give new limits (budget)');
  expect(await ui.send('resume', { budget: 7 })).toBeNull();

  expect(await ui.read('1 record failed')).toContain('of $7.00');
  const query = `StintKind="batch" AND StintState="complete" AND StintDone=100 AND StintTotal=100 AND StintFailed=1`;
  await user.temporal((client) => until(async () => (await client.workflow.count(query)).count === 1));
  mended.is = true;
  expect(await ui.send('retry')).toBeNull();
  await user.temporal(async (client) => {
    expect(await client.workflow.getHandle(job.workflowId).result()).toBe(
      'complete: 100/100 records (100%); checkpoint: ok',
    );
    expect(await everythingOf(client, job.workflowId)).not.toMatch(/Parcel|depot/);
  });
  await expectCleanRun(user, model, 'Tickets');

  await page.goto(job.ui);
  for (const label of ['stint • records 0–31', 'nextBatchAction • checkpoint: ok'])
    await page.getByText(label).first().waitFor();
});

test('dollar signs and other marks stay text', async ({ user }) => {
  const out = '$5 or $6 *a* `b` <i>c :smile: www.example.com';
  user.write('in.jsonl', messages(3));
  const job = (await user.stint(['run', 'in.jsonl', '--out', out, '--budget', '0.000001', '--json'])).json;
  expect(job.reason.message).toMatch(/\$.*\$/);
  const { page } = await openPage();
  const ui = await operate(page);
  await ui.open(job);
  expect(await ui.read('is paused')).toContain(job.reason.message);
  const summary = page.locator('iframe').first().contentFrame().locator('body');
  expect(await summary.innerText()).toContain(out);
  expect(await summary.locator('a').count()).toBe(0);
});

test("an agent's calls are decided there, and a Reset decides nothing again", async ({ user, model }) => {
  const rule = { text: 'Ask before mailing.', approve: { tool: 'post__send', outside: 'example.com' } };
  setUp(user, { rules: [rule], mcp: postServer(user) });
  const send = (name: string): Use[] => [['post__send', { to: `${name}@private.example` }]];
  script(model, [send('first'), send('second')]);
  const job = (await user.stint(AGENT)).json;
  const { page } = await openPage();
  const ui = await operate(page, await dashboardOf(user));

  const firstRun = await ui.open(job);
  expect(await ui.read('is awaiting approval')).toContain('Call t1.1, to post__send, needs approval');
  expect(await ui.send('approve', 't2.1')).toContain('The call that is waiting is t1.1');
  expect(await ui.send('approve', 't1.1')).toBeNull();
  await ui.read('Call t2.1');

  await user.temporal(async (client) => {
    // Temporal delivers both updates again, and the one that was refused names the call that is now held.
    await client.workflowService.resetWorkflowExecution({
      namespace: 'default',
      workflowExecution: { workflowId: job.workflowId },
      workflowTaskFinishEventId: (
        await client.workflow.getHandle(job.workflowId).fetchHistory()
      ).events?.find((event) => event.workflowTaskCompletedEventAttributes)?.eventId,
      requestId: 'reset',
    });
    await until(async () => {
      const { events } = await client.workflow.getHandle(job.workflowId).fetchHistory();
      return events?.filter((event) => event.workflowExecutionUpdateCompletedEventAttributes).length === 2;
    });
    expect(await detailsOf(client, job.workflowId)).toContain('Call t2.1');
  });

  await ui.open(job, firstRun);
  expect(await ui.send('deny', 't2.1')).toBeNull();
  await user.temporal(async (client) => {
    expect(await client.workflow.getHandle(job.workflowId).result()).toMatch(/^complete/);
    expect(await everythingOf(client, job.workflowId)).not.toMatch(/private|All done/);
  });
  expect(user.read('sent.txt')).toBe('first@private.example\n');
});
