import { expect } from 'vitest';
import { stepOf, themesReply } from '../simulator/themes.js';
import { kill } from '../support/faults.js';
import { messages } from '../support/product.js';
import { until } from '../support/wait.js';
import { filesOf, RUN, test } from './support.js';

test('a kill in every step leaves the bytes of a clean run', async ({ user, model }) => {
  user.write('in.jsonl', messages(300));
  const flags = '--concurrency 8 --window-tokens 1200 --fresh';
  expect((await user.stint(`${RUN.replace('out out', 'out clean')} ${flags}`)).code).toBe(0);
  const needed = model.calls.length;

  const callsLeft = new Map(Object.entries({ triage: 150, found: 100, discover: 1, theme: 150, report: 3 }));
  const killed: number[] = [];
  model.configure({
    async script(call) {
      const step = stepOf(call) ?? '';
      callsLeft.set(step, (callsLeft.get(step) ?? 0) - 1);
      if (callsLeft.get(step) === 0) {
        const worker = await until(async () =>
          (await user.stack()).pids.workers.find((pid) => !killed.includes(pid)),
        );
        killed.push(worker);
        kill(worker);
      }
      return themesReply(call);
    },
  });
  expect((await user.stint(`${RUN} ${flags}`)).code).toBe(0);
  expect(killed).toHaveLength(5);
  expect(filesOf(user)).toEqual(filesOf(user, 'clean'));
  expect(model.calls.length - 2 * needed).toBeLessThanOrEqual(5 * 8);
}, 400_000);
