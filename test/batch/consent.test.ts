import { expect } from 'vitest';
import { scheduleId } from '../../core/temporal/schedules.js';
import { messages, test } from '../support/product.js';
import { until } from '../support/wait.js';

test("a job file's notify.run needs consent once, and a schedule never runs a changed one", async ({
  user,
  model,
}) => {
  const stdin = `${JSON.stringify(messages(1)[0])}\n`;
  user.write('in.jsonl', messages(2));
  user.write('job.yaml', 'notify: { run: touch ../one }\n');
  const refused = await user.stint('run in.jsonl --out out --job job.yaml');
  expect([refused.code, refused.stderr, model.calls.length]).toEqual([
    2,
    expect.stringContaining('touch ../one'),
    0,
  ]);
  expect((await user.stint('run - --out out --job job.yaml --yes --json', {}, stdin)).json.ok).toBe(1);
  await until(() => user.exists('one'));
  const { json } = await user.stint('run in.jsonl --out out --json');
  expect(json.state).toBe('complete');

  await user.stint('schedule add in.jsonl --out out --cron @yearly');
  user.write('job.yaml', 'notify: { run: touch ../two }\n');
  expect((await user.stint('run in.jsonl --out out')).code).toBe(2);
  await user.temporal((client) => client.schedule.getHandle(scheduleId(json.id)).trigger());
  const { failure } = await until(async () => (await user.stint('schedule list --json')).json[0].lastRun);
  expect([failure.code, user.exists('two')]).toEqual(['consent-needed', false]);
});
