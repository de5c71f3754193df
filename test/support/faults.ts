import { checkBatch } from '../reliability/checker/batch.js';
import type { Simulator } from '../simulator/index.js';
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
    /** Answers the calls that are being held, and no more. */
    allowSent: () => allow(model.calls.length),
    release: () => allow(Number.POSITIVE_INFINITY),
  };
}

/** Has the independent checker judge the complete job of in.jsonl. */
export async function expectCleanRun(user: User, model: Simulator, out = 'out') {
  await checkBatch({
    sql: user.sql,
    calls: model.calls,
    folder: user.path(out),
    inputs: [user.path('in.jsonl')],
  });
}
