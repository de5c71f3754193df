import { renameSync } from 'node:fs';
import { expect } from 'vitest';
import { scheduleId } from '../../core/temporal/schedules.js';
import { ensureStack, findStack } from '../../workers/stack/index.js';
import { messages, test } from '../support/product.js';
import { until } from '../support/wait.js';

test('with STINT_AUTOSTART off only `stint up` starts the stack, which a schedule then keeps up', async ({
  user,
  model,
}) => {
  const env = { STINT_AUTOSTART: 'off', STINT_IDLE_MINUTES: '0.1' };
  expect(await user.stint('list --json', env)).toMatchObject({
    code: 1,
    json: { error: { code: 'stack-down' } },
  });

  // Until the schedule exists, these calls keep the stack from stopping between two commands.
  const { pids } = (await user.stint('up --json', env)).json;
  const calling = setInterval(() => ensureStack({ env: user.env }).catch(() => {}), 500);
  try {
    user.write('notes/a.jsonl', messages(3));
    expect((await user.stint('run notes --out out', env)).code).toBe(0);
    expect(
      (await user.stint(['schedule', 'add', 'notes', '--out', 'out', '--cron', '@every 20s'], env)).code,
    ).toBe(0);
  } finally {
    clearInterval(calling);
  }

  // Between two runs there is more idle time than the stack would stay up for.
  for (const total of [5, 7]) {
    user.write('next', messages(2, total - 2));
    renameSync(user.path('next'), user.path(`notes/b${total}.jsonl`));
    await until(() => user.results().length === total, 150_000);
  }
  expect(model.calls).toHaveLength(7);
  expect((await findStack(user.env))?.pids).toEqual(pids);

  expect((await user.stint('schedule remove out --json', env)).json.removed).toBe(true);
  await until(async () => (await findStack(user.env)) === null);
});

test('a schedule goes with its job, and one that is left behind removes itself', async ({ user }) => {
  user.write('in.jsonl', messages(1));
  await user.stint('run in.jsonl --out out');
  const { job } = (await user.stint('schedule add in.jsonl --out out --cron @yearly --json')).json;
  await user.temporal(async (client) => {
    const timer = client.schedule.getHandle(scheduleId(job));
    const isGone = () =>
      timer.describe().then(
        () => false,
        (error) => error.name === 'ScheduleNotFoundError',
      );
    const { spec, action } = await timer.describe();
    expect((await user.stint('delete out --yes')).code).toBe(0);
    await until(isGone);

    // As if Temporal had been out of reach when the job was deleted.
    await client.schedule.create({ scheduleId: scheduleId(job), spec, action });
    await timer.trigger();
    await until(isGone);
  });
});
