import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { serve } from '../api/support.js';
import { reply } from '../simulator/index.js';
import { messages, numberOf, test } from '../support/product.js';

test('rows go from Postgres and back, typed, and only changed ones are paid for again', async ({
  user,
  model,
}) => {
  const url = (await user.stack()).databaseUrl;
  await user.sql(
    `create table tickets as select n as id, 'Parcel #' || n || '# is late' as body from generate_series(1, 3) n`,
  );
  const odd = 'tags"); drop table tickets; --';
  const properties = {
    days: { type: 'integer' },
    status: { type: ['string', 'null'] },
    [odd]: { type: 'array', items: { type: 'string' } },
  };
  user.write(
    'job.yaml',
    stringify({
      prompt: 'Read: {{ text }}',
      schema: { type: 'object', required: Object.keys(properties), properties },
    }),
  );
  model.configure({
    script: (call) => reply.json({ days: numberOf(call), status: "it's {late}", [odd]: ['a,"b"'] }),
  });
  const run = await user.stint([
    'run',
    url,
    '--query',
    'select id, body from tickets order by id',
    '--job',
    'job.yaml',
    '--out',
    'out',
  ]);
  expect(run.code, run.stderr).toBe(0);
  const { password } = new URL(url);
  const stored = await user.sql('select jobs::text from stint.jobs');
  expect(JSON.stringify([run.stdout, run.stderr, stored, user.progress(), user.results()])).not.toContain(
    password,
  );

  await user.sql(`update tickets set body = 'Parcel #9# is late' where id = 2`);
  expect((await user.stint('run --out out', { PGPASSWORD: decodeURIComponent(password) })).code).toBe(0);
  expect(model.calls.length).toBe(4);

  const exportTo = (table: string) => user.stint(['export', 'out', '--to', url, '--table', table]);
  expect((await exportTo('triage')).said).toBe('Wrote 3 records to the table triage\n');
  await user.sql('create view late as select id from triage');
  expect((await exportTo('triage')).code).toBe(0);
  expect(await user.sql('select * from triage order by index')).toMatchObject(
    ['1', '9', '3'].map((days, n) => ({
      id: `${n + 1}`,
      status: 'ok',
      days,
      output_status: "it's {late}",
      [odd]: ['a,"b"'],
    })),
  );
  expect(await user.sql('select distinct pg_typeof(days)::text as type from triage')).toEqual([
    { type: 'bigint' },
  ]);
  await user.sql('alter table triage add reviewed boolean');
  expect((await exportTo('triage')).stderr).toContain('gained a column');
  expect((await user.stint(['run', 'job.yaml', '--out', url])).said).toMatch(
    /^Error: --out names a folder, not a database/,
  );
  expect((await exportTo('tickets')).stderr).toContain('no export made it');
  expect((await user.sql('select body from tickets')).length).toBe(3);
});

test('each answer can be a file, under a name that stays in the folder', async ({ user, model }) => {
  user.write('in/guide/start.md', 'Hello #1#');
  user.write(
    'in/rows.jsonl',
    ['../../up', 'Same', 'same'].map((id, n) => ({ id, text: `Row #${n + 2}#` })),
  );
  model.configure({ script: (call) => reply.text(`Bonjour ${numberOf(call)}`) });
  await user.stint('run in --out out');
  expect(readdirSync(user.path('out/summaries')).sort()).toEqual(['guide__start.md', 'rows.jsonl.md']);
  for (const _twice of [1, 2]) expect((await user.stint('export out --format files --out fr')).code).toBe(0);
  expect(readdirSync(user.path('fr')).sort()).toEqual([
    '.stint-export',
    'Same.txt',
    '_.__..__up.txt',
    'guide',
    'same-2.txt',
  ]);
  expect(user.read('fr/guide/start.md')).toBe('Bonjour 1\n');
  await user.stint('export out --format files --out fr --status failed');
  expect(user.exists('fr/Same.txt')).toBe(false);
  expect((await user.stint('export out --format files --out in')).stderr).toContain('no export wrote');
  expect(user.read('in/guide/start.md')).toBe('Hello #1#');
});

test('an export keeps only the rows of a status or a label', async ({ user, model }) => {
  user.write('in.jsonl', [...messages(3), { id: 'blank', text: '' }]);
  model.configure({ script: (call) => reply.json({ label: numberOf(call) === 1 ? 'lost' : 'late' }) });
  const { json } = await user.stint('run in.jsonl --out out --labels late,lost --json');
  const idsIn = (text: string) =>
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).id);
  expect(idsIn((await user.stint('export out --label Late')).stdout)).toEqual(['m0', 'm2']);
  expect(idsIn((await user.stint('export out --status empty,failed')).stdout)).toEqual(['blank']);
  expect((await user.stint('export out --label lsot')).stderr).toContain('late, lost');
  const { send, call } = await serve(user);
  expect(idsIn(await (await send(`GET /v1/jobs/${json.id}/export?label=lost`)).text())).toEqual(['m1']);
  expect((await call(`GET /v1/jobs/${json.id}/export?status=good`)).status).toBe(422);
});
