import { inspect } from 'node:util';
import { expect } from 'vitest';
import { readInputs, withoutPassword } from '../../inputs/index.js';
import { test } from '../support/product.js';
import { read, refusal } from './support.js';

test('rows are records, with their values exactly as Postgres writes them', async ({ user }) => {
  const query = `select 9007199254740993::bigint as id, 'It came late' as body, 1.10 as price, true as paid,
    '2026-05-01 10:00:00.123456'::timestamp as created_at, null as note, 2 as price;`;
  const { records, report } = await read([(await user.stack()).databaseUrl], { query });
  const time = '2026-05-01 10:00:00.123456';
  expect(records).toMatchObject([{ index: 0, id: '9007199254740993', text: 'It came late', time }]);
  expect(records[0]?.fields).toMatchObject({ price: '1.10', paid: 'true', note: null, 'price (2)': '2' });
  expect(report.files).toMatchObject([
    { source: expect.stringMatching(/^postgres\/\w+$/), format: 'postgres', records: 1 },
  ]);
});

test('every row comes from one snapshot, and a query cannot write', async ({ user }) => {
  const address = (await user.stack()).databaseUrl;
  await user.sql(`create table tickets as select n as id, 'before' as text from generate_series(1, 9000) n`);
  const texts: string[] = [];
  for await (const { index, text } of readInputs([address], { query: 'select * from tickets' }).records) {
    if (index === 0) await user.sql(`update tickets set text = 'after'`);
    texts.push(text);
  }
  expect([texts.length, ...new Set(texts)]).toEqual([9000, 'before']);
  for (const query of [
    'delete from tickets',
    'select 1; commit; delete from tickets',
    'select * from tickets for update',
  ])
    expect(await refusal(read([address], { query }))).toContain('Give one SELECT that only reads');
  expect(await user.sql('select count(*)::int from tickets')).toEqual([{ count: 9000 }]);
  expect(await refusal(read([address], { query: 'select * from tickets where false' }))).toContain(
    'gave no rows',
  );
});

test('a mistake is named, and never with the password', async ({ user }) => {
  const url = new URL((await user.stack()).databaseUrl);
  const at = (credentials: string, path = url.pathname) => `postgres://${credentials}@${url.host}${path}`;
  const query = 'select 1';
  const mistakes: [string[], object, string][] = [
    [[at('nobody:sesame')], { query }, 'refused the connection'],
    [[at('nobody', `${url.pathname}?password=sesame`)], { query }, 'refused the connection'],
    [[at('nobody:12/sesame')], { query }, 'not a valid URL'],
    [[at('nobody:open#sesame')], { query }, 'not a valid URL'],
    [[at('nobody:sesame')], {}, 'needs a query'],
    [[at('nobody:sesame'), 'a.csv'], { query }, 'the only input'],
    [[at('nobody:sesame')], { query, root: user.dir }, 'not a path within the root'],
    [[at('nobody:sesame').replace('postgres', 'mysql')], {}, 'does not read mysql://'],
    [['a.csv'], { query }, 'needs a database'],
  ];
  for (const [inputs, options, cause] of mistakes) {
    const error = inspect(await read(inputs, options).catch((thrown) => thrown));
    expect(error).toContain(cause);
    expect(error).not.toContain('sesame');
  }
  expect(withoutPassword('postgres://ann:p@ss@db/shop?sslmode=require')).toBe(
    'postgres://ann@db/shop?sslmode=require',
  );
});
