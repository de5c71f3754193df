import { expect } from 'vitest';
import { defaultAnswer, type Simulator } from '../simulator/index.js';
import { numberOf, type User } from './product.js';
import { gate } from './wait.js';

export { kill } from './processes.js';

/** Lets a job move only as far as it is told, so that a fault always finds it with calls in flight. */
export function stepper(model: Simulator) {
  let allowed = 0;
  let held = gate();
  model.configure({
    async script(call) {
      while (call.sequence > allowed) await held.opened;
    },
  });
  function allow(count: number) {
    allowed = count;
    const { open } = held;
    held = gate();
    open();
  }
  /** Answers this many more calls, and resolves once a later one is being held. */
  async function advance(count: number) {
    allow(model.calls.length + count);
    await model.waitForCalls(allowed + 1);
  }
  return {
    advance,
    /** Advances until the first `count` of `messages` have all been answered. */
    async advancePast(count: number) {
      const answered = () =>
        new Set(
          model.calls
            .slice(0, allowed)
            .map(numberOf)
            .filter((n) => n < count),
        );
      while (answered().size < count) await advance(5);
    },
    release: () => allow(Number.POSITIVE_INFINITY),
  };
}

/** The output of `messages(n)` in in.jsonl, worked out from the simulator's log alone. */
export function expectCleanRun(user: User, model: Simulator, out = 'out') {
  const answers = new Map(model.calls.map((call) => [numberOf(call), defaultAnswer(call.text).trim()]));
  const rows = user
    .read('in.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const results = rows.map(({ id }, index) => {
    const line = {
      index,
      id,
      source: 'in.jsonl',
      status: 'ok',
      output: answers.get(index),
      duplicateOf: null,
      error: null,
    };
    return `${JSON.stringify(line)}\n`;
  });
  expect(user.read(`${out}/results.jsonl`)).toBe(results.join(''));
  expect(user.read(`${out}/summaries/in.jsonl.md`)).toBe(
    rows.map(({ role }, index) => `[${index}] ${role}: ${answers.get(index)}\n`).join(''),
  );
}
