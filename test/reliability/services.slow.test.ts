import { execFileSync } from 'node:child_process';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { checkpoint } from '../../activities/checkpoint/checkpoint.js';
import { dataFolderOf } from '../../workers/stack/postgres-programs.js';
import { script } from '../agent/script.js';
import { AGENT, postServer, setUp } from '../agent/support.js';
import { sessionOf } from '../search/session.js';
import { errors } from '../simulator/index.js';
import { expectCleanRun, stepper } from '../support/faults.js';
import { messages, numberOf, test, type User } from '../support/product.js';
import { chaos } from './chaos/run.js';
import { Random } from './random.js';
import { tamper } from './tampering.js';

/** Copies the stopped server's files. Returns the means to put the copy back. */
async function backUp(user: User) {
  const [data, copy] = [dataFolderOf(user.home), join(user.home, 'backup')];
  await user.stint('down');
  execFileSync('cp', ['-pR', data, copy]);
  return async () => {
    await user.stint('down');
    rmSync(data, { recursive: true });
    renameSync(copy, data);
  };
}

test('a batch halts when Postgres is restored from an older backup, and says so', async ({ user, model }) => {
  model.configure({ script: (call) => (numberOf(call) >= 20 ? errors.noCredit() : undefined) });
  user.write('in.jsonl', messages(40));
  expect((await user.stint('run in.jsonl --out out --concurrency 1')).code).toBe(5);
  const { cursor } = user.progress();
  const restore = await backUp(user);
  model.configure({ script: undefined });
  expect((await user.stint('resume out')).code).toBe(0);
  const [finished, calls] = [user.read('out/results.jsonl'), model.calls.length];
  await restore();

  const { code, json } = await user.stint('resume out --json');
  expect(code).toBe(3);
  expect(json.reason.message).toMatch(
    new RegExp(`record ${cursor}: the ledger is behind the disk.*restored from an older backup`),
  );
  expect(json.reason.remedy).toMatch(/later backup.*paid for, again/);
  expect([user.read('out/results.jsonl'), model.calls.length]).toEqual([finished, calls]);

  await user.stint('repair out');
  expect((await user.stint('resume out')).code).toBe(0);
  await expectCleanRun(user, model);
  expect(user.read(`out/found/${readdirSync(user.path('out/found'))[0]}/results.jsonl`)).toBe(finished);
});

test('so does an agent, before it sends again what no snapshot shows', async ({ user, model }) => {
  setUp(user, { mcp: postServer(user) });
  script(model, [errors.noCredit(), [['post__send', { to: 'a@example.com' }]]]);
  expect((await user.stint(AGENT)).code).toBe(5);
  const restore = await backUp(user);
  expect((await user.stint('resume ws')).code).toBe(0);
  const calls = model.calls.length;
  await restore();

  const { code, json } = await user.stint('resume ws --json');
  expect([code, model.calls.length]).toEqual([3, calls]);
  expect(json.reason.message).toContain('restored from an older backup');
  expect(user.read('sent.txt')).toBe('a@example.com\n');
  await user.stint('repair ws');
  expect((await user.stint('resume ws')).code).toBe(0);
});

test('a workflow that takes no notice of being woken is replaced', async ({ user, model }) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(100));
  const { id } = (await user.stint('run in.jsonl --out out --concurrency 2 --detach --json')).json;
  await steps.advance(10);
  const [{ workflow_id: workflowId }] = await user.sql('select workflow_id from stint.jobs where id = $1', [
    id,
  ]);
  // Its tasks never complete, like those of one whose replay always times out.
  await user.temporal(({ workflow }) =>
    workflow.start('batch', {
      workflowId,
      taskQueue: 'unserved',
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    }),
  );
  steps.release();
  expect((await user.stint('resume out')).code).toBe(0);
  expect(model.calls).toHaveLength(100);
  await expectCleanRun(user, model);
});

test('of 500 random tamperings none is missed, or blamed on another file', async ({ user }) => {
  user.write('a.jsonl', messages(150));
  user.write('b.jsonl', messages(150, 100));
  const { id } = (await user.stint('run a.jsonl b.jsonl --out out --json')).json;
  const { ledger } = await sessionOf(user);
  const random = new Random(1);
  for (let count = 0; count < 500; count++) {
    const { file, how, undo } = tamper(user.path('out'), random);
    const report = await checkpoint(ledger, id, 'verify');
    expect([...new Set(report?.discrepancies.map((each) => each.file))], how).toEqual([file]);
    undo();
  }
  expect((await user.stint('verify out')).code).toBe(0);
});

test('a Postgres or a Temporal that hangs is restarted', { timeout: 600_000 }, async () => {
  const faults = ['hang Postgres', 'hang Temporal'] as const;
  const { fired } = await chaos({
    seed: 1,
    records: 200,
    faults: [...faults],
    tamperings: 0,
    company: false,
  });
  expect(fired).toEqual(faults);
});
