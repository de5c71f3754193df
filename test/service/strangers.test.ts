/** What is open to another user of the machine, or to an agent's command: Temporal's port, and no password. */
import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { onlyOwnPass } from '../../activities/guards.js';
import type { Services } from '../../activities/services.js';
import { diskQueue, jobQueue } from '../../core/temporal/queues.js';
import { openLedger } from '../../db/postgres/connection.js';
import { script } from '../agent/script.js';
import { AGENT, postServer, setUp } from '../agent/support.js';
import { dashboardOf, sendUpdate } from '../support/dashboard.js';
import { messages, test } from '../support/product.js';
import { everythingOf } from './temporal.js';

test("only the owner approves a call, raises a limit or removes a job's snapshots", async ({
  user,
  model,
}) => {
  const rule = { text: 'Ask before mailing.', approve: { tool: 'post__send', outside: 'example.com' } };
  setUp(user, { rules: [rule], mcp: postServer(user) });
  script(model, [[['post__send', { to: 'first@private.example' }]]]);
  const { id, workflowId, ui, budget } = (await user.stint(AGENT)).json;
  const link = await dashboardOf(user);
  const { origin, password } = new URL(link);
  const snapshots = join(user.home, 'agents', id);
  const [{ ledger, host }] = await user.sql(
    'select identity.id as ledger, host from stint.identity, stint.jobs where jobs.id = $1',
    [id],
  );

  await user.temporal(async (client) => {
    const controls = { approve: 't1.1', deny: 't1.1', accept: null, repair: null, resume: { budget: 900 } };
    for (const [name, data] of Object.entries(controls)) {
      const sent = client.workflow.getHandle(workflowId).executeUpdate(name, { args: [data] });
      await expect(sent).rejects.toMatchObject({ cause: { message: expect.stringContaining('owner') } });
    }
    expect(await sendUpdate(ui, workflowId, 'approve', 't1.1')).toContain('stint dashboard');
    expect(await sendUpdate(origin, workflowId, 'approve', 't1.1')).toMatch(/^401/);
    const headers = { authorization: `Basic ${btoa(`stint:${password}`)}`, origin: new URL(ui).origin };
    expect((await fetch(`${origin}/api/v1/settings`, { method: 'POST', headers })).status).toBe(403);

    const order = {
      workflowId: 'stranger',
      taskQueue: jobQueue(ledger),
      args: [id, diskQueue(ledger, host)],
    };
    await expect(client.workflow.execute('removeSnapshots', order)).rejects.toMatchObject({
      cause: { cause: { type: 'not-being-deleted' } },
    });
    const { json } = await user.stint('status ws --json');
    expect([json.agent.held.id, json.budget]).toEqual(['t1.1', budget]);
    expect([existsSync(snapshots), user.exists('sent.txt')]).toEqual([true, false]);

    expect(await sendUpdate(link, workflowId, 'approve', 't1.1')).toBeNull();
    expect(await client.workflow.getHandle(workflowId).result()).toMatch(/^complete/);
    expect(await everythingOf(client, workflowId)).not.toContain(password);
  });
  expect(user.read('sent.txt')).toBe('first@private.example\n');
  expect((await user.stint('delete ws --yes --json')).json.snapshots).toBe(true);
  expect(existsSync(snapshots)).toBe(false);
});

test('a failed verification names its file in the log, and not in Temporal', async ({ user }) => {
  user.write('PRIVATE.jsonl', messages(1));
  await user.stint('run PRIVATE.jsonl --out out');
  const summary = user.path(`out/summaries/${readdirSync(user.path('out/summaries'))[0]}`);
  rmSync(summary);
  symlinkSync(summary, summary);
  const { code, stderr } = await user.stint('verify out');
  expect([code, stderr]).toEqual([1, expect.stringContaining('ELOOP')]);
  expect(stderr).not.toContain('PRIVATE');
  expect(user.read('../home/logs/worker.log')).toContain('PRIVATE');
});

test("a stint is refused another job's records", async ({ user }) => {
  user.write('in.jsonl', messages(1));
  const jobs = [];
  for (const out of ['a', 'b']) jobs.push((await user.stint(`run in.jsonl --out ${out} --json`)).json.id);
  const [{ passId }] = await user.sql('select max(id) as "passId" from stint.passes');
  const ledger = await openLedger((await user.stack()).databaseUrl);
  const guarded = onlyOwnPass(async () => 'done', 'stopped');
  const outcomes = Promise.all(jobs.map((jobId) => guarded({ ledger } as Services, { jobId, passId })));
  expect(await outcomes.finally(ledger.close)).toEqual(['stopped', 'done']);
});
