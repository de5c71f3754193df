import { expect } from 'vitest';
import { scheduleId } from '../../core/temporal/schedules.js';
import { obtainTemporal } from '../../workers/stack/temporal-program.js';
import { errors } from '../simulator/index.js';
import { script } from '../stack/harness.js';
import { messages, numberOf, test, type User } from '../support/product.js';
import { until } from '../support/wait.js';

/** The notices that were sent, once the job's present stop has been dealt with. */
async function noticesOf(user: User, id: string) {
  const isTold = `select from stint.notices join stint.jobs on id = job_id
    where id = $1 and "over" and notices.epoch = jobs.epoch`;
  await until(async () => (await user.sql(isTold, [id])).length);
  return user
    .read('notices.jsonl')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

test('a scheduled run sends a notice when it fails or changes something, and only then', async ({
  user,
  model,
}) => {
  model.configure({ script: (call) => (numberOf(call) === 4 ? errors.invalidRequest() : undefined) });
  user.write('in.jsonl', messages(3));
  const notify = `cat >> ${user.path('notices.jsonl')}`;
  const { id } = (await user.stint(['run', 'in.jsonl', '--out', 'out', '--json', '--notify', notify])).json;
  const name = `Stint job ${id} (${user.path('out')})`;
  expect((await user.stint('schedule run out --json')).json.error.code).toBe('no-schedule');
  await user.stint('schedule add in.jsonl --out out --cron @yearly');
  expect(await noticesOf(user, id)).toMatchObject([{ out: user.path('out'), text: `${name}: complete` }]);

  expect(await user.stint('schedule run out --json')).toMatchObject({
    code: 0,
    json: { lastRun: { failure: null } },
  });
  expect(await noticesOf(user, id)).toHaveLength(1);

  user.write('in.jsonl', '{"text": "a"}\n{"text": PRIVATE\n');
  expect(await user.stint('schedule run out')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('line 2'),
  });
  expect((await noticesOf(user, id)).slice(1)).toMatchObject([
    {
      state: 'failed',
      reason: 'input-malformed',
      text: expect.stringContaining(`${name}: its scheduled run failed`),
    },
  ]);

  user.write('in.jsonl', messages(5));
  expect((await user.stint('schedule run out')).code).toBe(4);
  expect((await noticesOf(user, id)).slice(2)).toMatchObject([
    { reason: 'failed-records', failed: 1, text: `${name}: complete, with 1 of 5 records failed` },
  ]);
  expect(user.read('notices.jsonl')).not.toContain('PRIVATE');
  await user.stint('schedule remove out');
});

test('another version of Temporal starts a fresh history, with the schedules as they were', async ({
  user,
}) => {
  user.write('in.jsonl', messages(1));
  const jobs = [];
  for (const out of ['active', 'deleted', 'paused']) {
    jobs.push((await user.stint(`run in.jsonl --out ${out} --json`)).json);
    await user.stint(`schedule add in.jsonl --out ${out} --cron @yearly`);
  }
  const [active, deleted, paused] = jobs;
  await user.temporal(async (client) => {
    await client.schedule.getHandle(scheduleId(deleted.id)).delete();
    await client.schedule.getHandle(scheduleId(paused.id)).pause();
  });
  await until(
    async () => (await user.sql(`select from stint.schedules where timer like '%true%'`)).length === 2,
  );
  const states = async () => (await user.stint('schedule list --json')).json.map(({ state }) => state);
  const hasHistory = () =>
    user.temporal((client) =>
      client.workflow
        .getHandle(active.workflowId)
        .describe()
        .then(Boolean, () => false),
    );

  // As the first release left it.
  await user.stint('down');
  user.write('../home/temporal/set-up', '');
  expect(await states()).toEqual(['active', 'missing', 'paused']);
  expect(await hasHistory()).toBe(true);

  await user.stint('down');
  const { path } = await obtainTemporal({
    env: process.env,
    signal: new AbortController().signal,
    progress() {},
  });
  const other = `[ "$1" = --version ] && echo 'temporal version 9 (Server 9.9.9)' && exit\nexec "${path}" "$@"`;
  const up = await user.stint('up', { STINT_TEMPORAL_BIN: script(user.path('temporal'), other) });
  expect(up.stderr).toContain('is now 9.9.9, so its history starts afresh');
  expect(await hasHistory()).toBe(false);
  expect(await states()).toEqual(['active', 'paused', 'paused']);
  expect((await user.stint('schedule run active')).code).toBe(0);
});
