import pg from 'pg';
import { expect } from 'vitest';
import { connectionTo, openLedger, withoutQuery } from '../../db/postgres/connection.js';
import { messages, test } from '../support/product.js';
import { form, serve } from './support.js';

test('a slow template holds up no other caller, and is refused', async ({ user }) => {
  const api = await serve(user);
  const prompt = '{% for a in (1..300) %}{% for b in (1..300) %}{% endfor %}{% endfor %}{{ text }}';
  let isOver = false;
  const slow = api.call('POST /v1/jobs', { records: messages(20_000), prompt }).finally(() => {
    isOver = true;
  });
  const latin = Buffer.from('id,text\n1,Dvo\xf8\xe1k\n', 'latin1');
  const other = await api.call(
    'POST /v1/jobs',
    form({ 'a.csv': latin }, { input: { encoding: 'windows-1250' } }),
  );
  await api.rest(other.json.job.id);
  expect(JSON.stringify((await api.call(`GET /v1/jobs/${other.json.job.id}/windows/0`)).json)).toContain(
    'Dvořák',
  );
  expect(isOver).toBe(false);
  expect(await slow).toMatchObject({
    status: 422,
    json: { error: { message: expect.stringContaining('too slow') } },
  });
});

test('a long id in `records` is not rounded', async ({ user }) => {
  const api = await serve(user);
  const { json } = await api.call(
    'POST /v1/jobs',
    '{"records": [{"id": 1234567890123456789, "text": "A."}]}',
  );
  await api.rest(json.job.id);
  expect((await api.call(`GET /v1/jobs/${json.job.id}/results`)).json.results[0].id).toBe(
    '1234567890123456789',
  );
});

test('once a later release has migrated the ledger, no older process writes to it', async ({ user }) => {
  const api = await serve(user);
  const { databaseUrl } = await user.stack();
  const ledger = await openLedger(databaseUrl);
  // The first release names itself to Postgres, and declares no version.
  const first = new pg.Client(connectionTo(databaseUrl));
  await first.connect();
  const write = `update stint.jobs set run_state = 'running' where false`;
  await user.sql('insert into stint.migrations (version) values (9999)');

  await expect(first.query(write).finally(() => first.end())).rejects.toThrow('A later Stint has migrated');
  expect(await ledger.db.execute(write).catch(withoutQuery).finally(ledger.close)).toMatchObject({
    code: 'database-newer',
  });
  expect(await api.done).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/version 9999.*Upgrade Stint/s),
  });
  await user.sql(write);
  await user.sql('delete from stint.migrations where version = 9999');
});
