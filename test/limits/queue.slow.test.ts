import { expect } from 'vitest';
import { messages, numberOf, test } from '../support/product.js';
import { gate, until } from '../support/wait.js';

test('calls that outwait --timeout in a slow server’s queue fail no record', async ({ user, model }) => {
  // Record 0 occupies the server while record 1 times out three times, which would fail a record that stalls.
  // Record 2 is sent once that slow answer is in, and waits behind the third of those calls.
  const [slowAnswer, queue] = [gate(), gate()];
  const callsFor = (n: number) => model.calls.filter((call) => numberOf(call) === n);
  model.configure({ script: (call) => [slowAnswer, queue, queue][numberOf(call)]?.opened });
  user.write('in.jsonl', messages(3));
  const run = user.start('run in.jsonl --out out --concurrency 1 --timeout 3600 --json');
  await until(() => callsFor(0).length === 1);
  // A call keeps the deadline that it began with.
  expect((await user.stint('set out --concurrency 2 --timeout 2')).code).toBe(0);

  await until(() => callsFor(1).length === 3);
  slowAnswer.open();
  await until(() => callsFor(1)[2].outcome === 'abandoned');
  queue.open();

  expect((await run.done).json).toMatchObject({ state: 'complete', ok: 3 });
  expect([0, 1, 2].map((n) => callsFor(n).length)).toEqual([1, 4, 1]);
});
