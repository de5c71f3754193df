import { expect } from 'vitest';
import { fillFrame } from '../../core/windows/frame.js';
import { unpackText } from '../../db/postgres/columns.js';
import { openLedger } from '../../db/postgres/connection.js';
import { expectCleanRun } from '../support/faults.js';
import { messages, test, type User } from '../support/product.js';
import { until } from '../support/wait.js';

async function newDatabase(user: User, name: string, settings = '') {
  await user.sql(`create database ${name} ${settings}`);
  return Object.assign(new URL((await user.stack()).databaseUrl), { pathname: `/${name}` }).href;
}

test('several processes can migrate a new database at once, and one newer than the code is refused', async ({
  user,
}) => {
  const url = await newDatabase(user, 'contested');
  const ledgers = await Promise.all(Array.from({ length: 6 }, () => openLedger(url)));
  expect(new Set(ledgers.map((ledger) => ledger.id)).size).toBe(1);
  await ledgers[0].db.execute('insert into stint.migrations (version) values (9999)');
  await Promise.all(ledgers.map((ledger) => ledger.close()));

  await expect(openLedger(url)).rejects.toMatchObject({ code: 'database-newer' });
  const elsewhere = {
    STINT_HOME: user.path('second'),
    STINT_DATABASE_URL: url,
    TEMPORAL_ADDRESS: (await user.stack()).temporalAddress,
  };
  expect(await user.stint('list', elsewhere)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/version 9999.*Upgrade Stint/s),
  });
});

test('a worker stops when a later release migrates its ledger', async ({ user }) => {
  const url = await newDatabase(user, 'overtaken');
  const worker = user.start('worker', {
    STINT_DATABASE_URL: url,
    TEMPORAL_ADDRESS: (await user.stack()).temporalAddress,
  });
  await until(() => worker.output.stdout.includes('is ready'));
  const ledger = await openLedger(url);
  await ledger.db.execute('insert into stint.migrations (version) values (9999)').finally(ledger.close);

  expect(await worker.done).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/version 9999.*Upgrade Stint/s),
  });
});

test("a database that cannot hold all text is refused, and a server's unsafe defaults are undone", async ({
  user,
}) => {
  const latin = await newDatabase(user, 'latin', "encoding 'LATIN1' locale 'C' template template0");
  await expect(openLedger(latin)).rejects.toMatchObject({ code: 'database-encoding' });

  const url = await newDatabase(user, 'lax');
  const lax = {
    synchronous_commit: 'off',
    default_transaction_isolation: 'serializable',
    statement_timeout: '5s',
  };
  for (const [name, value] of Object.entries(lax))
    await user.sql(`alter database lax set ${name} = '${value}'`);
  const ledger = await openLedger(url);
  const shown = await Promise.all(Object.keys(lax).map((name) => ledger.db.execute(`show ${name}`)));
  await ledger.close();
  expect(shown.flatMap(({ rows }) => Object.values(rows[0]))).toEqual(['on', 'read committed', '0']);
});

test('every window can be rebuilt from the ledger, byte for byte', async ({ user, model }) => {
  user.write('in.jsonl', [...messages(3), { text: 'odd \u0000 \ud83d "$blocks" </record>' }]);
  const { id } = (await user.stint('run in.jsonl --out out --json')).json;

  const blocks = await user.sql('select hash, text from stint.blocks where job_id = $1', [id]);
  const texts = new Map(blocks.map(({ hash, text }) => [hash.toString('hex'), unpackText(text)]));
  const calls = await user.sql(
    'select "window" from stint.calls join stint.leases on id = lease_id where job_id = $1',
    [id],
  );
  const rebuilt = calls.map(({ window }) => {
    const [frame, ...parts] = window
      .toString('hex')
      .match(/.{64}/g)
      .map((hash) => texts.get(hash));
    return JSON.stringify(fillFrame(frame, parts));
  });
  expect(rebuilt.sort()).toEqual(model.calls.map((call) => call.body).sort());
});

test('a rewrite that a crash cut short rolls forward, but never over a file of neither generation', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', messages(5));
  const { id } = (await user.stint('run in.jsonl --out out --json')).json;
  const old = user.read('out/results.jsonl');
  user.write(
    'in.jsonl',
    messages(5).map((row) => ({ ...row, id: `new-${row.id}` })),
  );
  await user.stint('run in.jsonl --out out');

  // The ledger as it is between the intent and the last commit, with results.jsonl not yet renamed.
  await user.sql(
    `with intent as (
       update stint.generations set cursor = 0, checked = 0, sealed = false,
         replaces = json_build_object('results.jsonl', encode(sha256(convert_to($2, 'utf8')), 'hex'))::text
       where id = (select max(id) from stint.generations where job_id = $1) returning id)
     update stint.files set records = 0, bytes = 0, hash = '', tail = '', checked_bytes = 0, checked_hash = ''
     where generation_id = (select id from intent)`,
    [id, old],
  );
  user.write('out/results.jsonl', `${old}an edit\n`);
  expect(await user.stint('resume out')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('file in the way of a rewrite'),
  });
  expect(user.read('out/results.jsonl')).toContain('an edit');

  user.write('out/results.jsonl', old);
  expect((await user.stint('resume out')).code).toBe(0);
  await expectCleanRun(user, model);
});
