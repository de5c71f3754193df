import { openSync, rmSync, writeSync } from 'node:fs';
import pg from 'pg';
import { expect } from 'vitest';
import { checkpoint } from '../../activities/checkpoint/checkpoint.js';
import { control } from '../../activities/dashboard/control.js';
import { openLedger } from '../../db/postgres/connection.js';
import { messages, test, type User } from '../support/product.js';
import { until } from '../support/wait.js';

async function haltedJob(user: User) {
  user.write('in.jsonl', messages(5));
  const { id } = (await user.stint('run in.jsonl --out out --json')).json;
  const whole = user.read('out/results.jsonl');
  user.write('out/results.jsonl', whole.slice(0, 100));
  expect((await user.stint('verify out')).code).toBe(3);
  return { id, whole };
}

test('a zombie that writes in the middle of a repair does not halt the job', async ({ user }) => {
  const { whole } = await haltedJob(user);
  const zombie = openSync(user.path('out/results.jsonl'), 'r+');
  // The repair stops at its intent, after it has kept its copies.
  const blocker = new pg.Client((await user.stack()).databaseUrl);
  await blocker.connect();
  await blocker.query('begin; lock stint.generations in share mode');
  const repair = user.start('repair out');
  const waiting = `select from pg_locks where not granted and relation = 'stint.generations'::regclass`;
  await until(async () => (await blocker.query(waiting)).rowCount);
  writeSync(zombie, whole.slice(100), 100);
  await blocker.end();

  expect((await repair.done).code).toBe(0);
  expect(user.read('out/results.jsonl')).toBe(whole);
});

test("nor does a zombie's checkpoint, of what the repair is about to mend", async ({ user }) => {
  const { id } = await haltedJob(user);
  await user.sql(`update stint.jobs set rebuild = 'repair', halted = false where id = $1`, [id]);
  const ledger = await openLedger((await user.stack()).databaseUrl);
  await checkpoint(ledger, id, 'publish').finally(ledger.close);
  expect(await user.sql('select halted from stint.jobs where id = $1', [id])).toEqual([{ halted: false }]);
});

test("the Temporal UI's resume writes a deleted folder again, as the command's does", async ({ user }) => {
  user.write('in.jsonl', messages(5));
  const { id } = (await user.stint('run in.jsonl --out out --json')).json;
  const whole = user.read('out/results.jsonl');
  rmSync(user.path('out'), { recursive: true });
  const [{ host }] = await user.sql('select host from stint.jobs where id = $1', [id]);
  const ledger = await openLedger((await user.stack()).databaseUrl);
  const refusal = await control(
    ledger,
    { jobId: id, id: 'one', name: 'resume' },
    { role: 'owner', host },
  ).finally(ledger.close);
  expect(refusal).toBeNull();
  await user.reaches('complete');
  expect(user.read('out/results.jsonl')).toBe(whole);
});
