import pg from 'pg';
import { expect } from 'vitest';
import { messages, test, type User } from '../support/product.js';
import { until } from '../support/wait.js';

const RUN = 'run in.jsonl --out out --json';
/** 36 MB, in nine pieces, which need one call. */
const ROWS = messages(3600).map((row) => ({ ...row, text: 'The parcel is late. '.repeat(500) }));

const leftBehind = async (user: User) =>
  user.sql(`select from stint.passes where revision_id is null
    union all select from stint.blocks where job_id not in (select id from stint.jobs)`);

/** A lock stops the submission after its last piece. */
async function killWhenLoaded(user: User) {
  const locker = new pg.Client((await user.stack()).databaseUrl);
  await locker.connect();
  await locker.query(`select pg_advisory_lock(hashtextextended('reuse', 2))`);
  const run = user.start(RUN);
  await until(async () => (await user.sql('select from stint.load_pieces')).length === 9, 120_000);
  run.child.kill('SIGKILL');
  await run.done;
  await locker.end();
}

test('a killed submission is no job, and the next writes only from the piece that differs', async ({
  user,
}) => {
  user.write('in.jsonl', ROWS);
  await killWhenLoaded(user);
  expect((await user.stint('list --json')).json).toEqual([]);
  await user.sql(`update stint.records set id = 'as loaded' where index in (5, 2990)`);

  user.write('in.jsonl', ROWS.slice(0, 3500).with(2995, { ...ROWS[0], id: 'new', text: 'Torn.' }));
  expect((await user.stint(RUN)).json).toMatchObject({ state: 'complete', total: 3500, ok: 2 });
  const ids = user.results().map(({ id }) => id);
  expect([ids[5], ids[2990], ids[2995], ids.at(-1)]).toEqual(['as loaded', 'm2990', 'new', 'm3499']);
  expect(await leftBehind(user)).toEqual([]);
});

test('a large input that is malformed, or abandoned for a day, leaves nothing', async ({ user }) => {
  user.write('in.jsonl', `${ROWS.map((row) => `${JSON.stringify(row)}\n`).join('')}{"text": oops}\n`);
  expect((await user.stint(RUN)).code).toBe(2);
  expect(await leftBehind(user)).toEqual([]);

  user.write('in.jsonl', ROWS);
  await killWhenLoaded(user);
  expect(await leftBehind(user)).toHaveLength(2);
  await user.sql(`update stint.loads set touched_at = now() - interval '25 hours'`);
  // A worker looks when it starts, and then hourly.
  await user.stint('down').then(() => user.stint('up'));
  await until(async () => (await leftBehind(user)).length === 0);
});
