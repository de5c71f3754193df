import { expect } from 'vitest';
import { reply } from '../simulator/index.js';
import { kill } from '../support/processes.js';
import { messages, numberOf, test } from '../support/product.js';
import { commandFor, RUN } from './support.js';

const COUNT = 18_000;
const CONCURRENCY = 64;

test('18,000 records on Chat Completions survive a kill -9 of the worker, with every line right', async ({
  user,
  model,
}) => {
  model.configure({ keepBodies: false, script: (call) => reply.text(`Parcel ${numberOf(call)} was late.`) });
  user.write('in.jsonl', messages(COUNT));
  const run = commandFor('openai', user, model).start(`${RUN} --yes --concurrency ${CONCURRENCY}`);
  await model.waitForCalls(COUNT / 3);
  const { workers } = (await user.stack()).pids;
  expect(kill(workers, 0)).toBe(true);
  kill(workers);
  expect(model.calls.length).toBeLessThan(COUNT);

  expect((await run.done).json).toMatchObject({ state: 'complete', ok: COUNT });
  expect(user.results().map(({ index, id, output }) => [index, id, output])).toEqual(
    messages(COUNT).map(({ id }, n) => [n, id, `Parcel ${n} was late.`]),
  );
  // Only calls that were in flight, or answered and not yet committed, are bought again.
  expect(model.calls.length - COUNT).toBeLessThanOrEqual(4 * CONCURRENCY);
  expect((await user.stint('verify out')).code).toBe(0);
});
