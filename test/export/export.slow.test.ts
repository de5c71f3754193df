import { readFileSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { exportJob } from '../../client/export/index.js';
import { sessionOf } from '../search/session.js';
import { errors, reply } from '../simulator/index.js';
import { test } from '../support/product.js';
import { gate, until } from '../support/wait.js';
import { csvRows, sheetsOf } from './read-back.js';

const linesOf = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a job exports with every status, finished or not, in any of its revisions', async ({ user, model }) => {
  const held = gate();
  model.configure({
    async script(call) {
      if (call.text.includes('Slow')) await held.opened;
      return call.text.includes('Bad') ? errors.invalidRequest({ message: 'No.' }) : reply.text('=1+1');
    },
  });
  const tickets = 'id,text,status\n007,Café \x1b[2J,open\n008,Café \x1b[2J,\n009,,\n010,Bad,\n011,Slow,\n';
  user.write('in.csv', tickets);
  const run = user.start('run in.csv --out out --json');
  await until(() => user.progress().done === 4);

  const early = await user.stint('export out --json');
  expect(early.stderr).toContain('1 of 5 records are pending');
  expect(linesOf(early.stdout)).toMatchObject([
    { id: '007', text: 'Café \x1b[2J', status: 'open', index: 0, stint_status: 'ok', output: '=1+1' },
    { stint_status: 'duplicate', duplicateOf: 0, output: '=1+1' },
    { stint_status: 'empty', output: null },
    { stint_status: 'failed', error: expect.stringContaining('No.') },
    { stint_status: 'pending', output: null },
  ]);
  held.open();
  const job = (await run.done).json.id;
  user.write(
    'in.csv',
    tickets.replace('010,Bad,\n', '').replace('Slow', 'Quick').concat('012,New,\n013,Newer,\n'),
  );
  await user.stint('run in.csv --out out');

  expect((await user.stint('revisions out --json')).json).toMatchObject([
    { number: 1, total: 5, failed: 1, changes: null },
    { number: 2, total: 6, model: 'claude-haiku-5-5', changes: { added: 2, changed: 1, removed: 1 } },
  ]);
  const piped = await user.stint('export out --format csv');
  expect(piped.stdout).toMatch(/^\ufeffid,text,status,index,stint_status,error,duplicateOf,output\r\n/);
  expect(csvRows(piped.stdout)[1]).toEqual(['007', 'Café \ufffd[2J', 'open', '0', 'ok', '', '', "'=1+1"]);
  expect(piped.stderr).toMatch(/Control characters.*2 cells.*formula.*5 cells/s);

  const saved = await user.stint('export out --revision 1 --out out/first.XLSX --json');
  expect(saved.json).toMatchObject({ format: 'xlsx', revision: 1, records: 5, pending: 0, warnings: [] });
  expect(sheetsOf(readFileSync(user.path('out/first.XLSX')))).toMatchObject([
    { A2: '007', B2: 'Café \x1b[2J', H2: '=1+1', B6: 'Slow', E6: 'ok' },
  ]);

  const session = await sessionOf(user);
  const refusal = (to: string, revision?: number) =>
    exportJob(session, job, { format: 'csv', to: user.path(to), revision }).catch((error) => error.code);
  symlinkSync(user.path('out/results.jsonl'), user.path('link.csv'));
  for (const own of ['out/results.jsonl', 'out/summaries/new.md', 'out/index.md', 'link.csv'])
    expect(await refusal(own)).toBe('out-is-output');
  expect(await refusal('out')).toBe('out-not-file');
  expect(await refusal('nowhere/a.csv')).toBe('out-no-folder');
  expect(await refusal('a.csv', 3)).toBe('no-such-revision');
  for (const bad of ['--out a.pdf', '--format csv --json'])
    expect((await user.stint(`export out ${bad}`)).code).toBe(2);
});

test('chat messages export whole and in order across pages, and a reader may leave early', async ({
  user,
}) => {
  const chat = Array.from({ length: 1100 }, (_, n) => ({
    uuid: `m${n}`,
    sender: n % 2 ? 'assistant' : 'human',
    created_at: '2025-03-14T09:30:00Z',
    text: n % 400 === 1 ? 'Long. '.repeat(400_000).trim() : 'Tides',
  }));
  user.write('conversations.json', JSON.stringify([{ uuid: 'c1', name: 'Tides', chat_messages: chat }]));
  expect((await user.stint('run conversations.json --out out --model extractive')).code).toBe(0);

  const rows = linesOf((await user.stint('export out')).stdout);
  expect(rows.map(({ id, text }) => [id, text.length])).toEqual(
    chat.map(({ uuid, text }) => [uuid, text.length]),
  );
  expect(Object.entries(rows[0]).slice(0, 9)).toEqual(
    Object.entries({
      ...{ id: 'm0', source: 'conversations.json', conversation: 'c1', title: 'Tides', role: 'user' },
      ...{ time: '2025-03-14T09:30:00.000Z', text: 'Tides', index: 0, status: 'ok' },
    }),
  );

  const head = user.start('export out --format md');
  head.child.stdout.once('data', () => head.child.stdout.destroy());
  expect(await head.done).toMatchObject({ code: 0, stderr: '' });
});
