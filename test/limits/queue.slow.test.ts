import { expect } from 'vitest';
import { messages, numberOf, test } from '../support/product.js';

test('calls that outwait --timeout in a slow server’s queue fail no record', async ({ user, model }) => {
  // The last in the queue takes five times the timeout, and a stalled call is given at most four.
  model.configure({ latency: (call) => 1500 * (numberOf(call) + 1 || 0) });
  user.write('in.jsonl', messages(10));
  const { json } = await user.stint('run in.jsonl --out out --timeout 3 --json');
  expect(json).toMatchObject({ state: 'complete', ok: 10 });
});
