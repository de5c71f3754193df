import { expect } from 'vitest';
import { LeaseBudget } from '../../activities/calls/budget.js';
import { limitsOf } from '../../core/jobs/limits.js';
import { costOf } from '../../core/prices.js';
import { pingPrompt } from '../../core/windows/batch.js';
import { openLedger } from '../../db/postgres/connection.js';
import { encode, priceOf } from '../../providers/index.js';
import { reply, type Simulator } from '../simulator/index.js';
import { messages, numberOf, test } from '../support/product.js';
import { gate, until } from '../support/wait.js';

/** What the simulator billed, by its own log. */
function billed(model: Simulator) {
  const price = priceOf({}, 'claude-haiku-5-5');
  if (price === null) throw new Error('The default model has no price.');
  return costOf(price, model.stats().tokens);
}

/** With --max-tokens 1000 it costs about $0.00052, against a worst case of about $0.00075. */
const LONG_ANSWER = reply.text('word '.repeat(494));

test('the cap holds with 64 calls in flight near it, and through a killed worker', async ({
  user,
  model,
}) => {
  const held = gate();
  model.configure({
    async script(call) {
      if (call.sequence > 100) await held.opened;
      return LONG_ANSWER;
    },
  });
  user.write('in.jsonl', messages(300));
  const run = user.start('run in.jsonl --out out --concurrency 64 --max-tokens 1000 --budget 0.12 --json');
  await until(() => model.calls.length === 164);
  await until(async () => (await user.sql('select calls from stint.spending'))[0].calls === 100);
  process.kill((await user.stack()).pids.workers[0], 'SIGKILL');
  await until(() => model.inFlight === 0);
  held.open();

  const { code, json } = await run.done;
  expect(code).toBe(5);
  expect(json).toMatchObject({ state: 'paused', failed: 0, budget: 0.12, reason: { code: 'budget' } });
  expect(json.reason.remedy).toContain('stint resume --budget');
  expect(billed(model)).toBeLessThanOrEqual(json.spend.dollars);
  expect(json.spend.dollars).toBeLessThanOrEqual(0.12);
  expect(json.spend.dollars).toBeGreaterThan(0.119);
  expect(json.spend.assumed).toBeGreaterThan(64 * 0.00052);
  expect(json.spend.assumed).toBeLessThan(1.3 * 64 * 0.00075);

  const calls = model.calls.length;
  const raised = await user.stint('set out --budget 5');
  expect(raised.stderr).toContain('still paused');
  expect(model.calls).toHaveLength(calls);
  const resumed = await user.stint('resume out --json');
  expect(resumed.json).toMatchObject({ state: 'complete', ok: 300, spend: { assumed: json.spend.assumed } });
});

test('reservations that fill the cap are waited for, and a clean drain burns nothing', async ({
  user,
  model,
}) => {
  const held = gate();
  model.configure({ latency: 20, script: (call) => (call.sequence > 20 ? held.opened : undefined) });
  user.write('in.jsonl', messages(60));
  // Room for eight worst cases, and for many times the sixty real costs.
  const run = user.start('run in.jsonl --out out --concurrency 64 --budget 0.01 --json');
  await model.waitForCalls(22);
  process.kill((await user.stack()).pids.workers[0], 'SIGTERM');
  held.open();

  const { json } = await run.done;
  expect(json).toMatchObject({ state: 'complete', ok: 60, spend: { assumed: 0, calls: 60 } });
  expect(model.peakInFlight).toBeLessThanOrEqual(8);
  expect(json.spend.dollars).toBeCloseTo(billed(model), 10);
  expect(json.spend.tokens).toEqual(model.stats().tokens);
});

test('stalled, dropped and cut-off calls are tried again, and counted at their worst case', async ({
  user,
  model,
}) => {
  const faults = [reply.stall(), reply.stall(), reply.stall(), reply.streamError(), reply.streamDrop()];
  model.configure({ script: (call) => (call.attempt === 1 ? faults[numberOf(call)] : undefined) });
  user.write('in.jsonl', messages(30));
  const { json } = await user.stint('run in.jsonl --out out --max-tokens 10000 --timeout 2 --json');

  expect(json).toMatchObject({ state: 'complete', ok: 30, spend: { calls: 35 } });
  expect(model.calls.every((call) => call.request.stream)).toBe(true);
  expect(json.spend.assumed).toBeGreaterThan(5 * 0.005);
  expect(json.spend.assumed).toBeLessThan(6 * 0.005);
});

test('an unknown price is shown as unknown, and refuses a budget until it is given', async ({
  user,
  model,
}) => {
  model.configure({ compatible: true });
  user.write('in.jsonl', messages(3));
  expect((await user.stint('run in.jsonl --out out --model local')).stdout).toMatch(/Spent +unknown/);

  const refused = await user.stint('set out --budget 1');
  expect(refused.code).toBe(2);
  expect(refused.stderr).toContain('--prices local=INPUT,OUTPUT');
  expect((await user.stint('set out --budget 1 --prices local=0.5,2 --json')).json).toMatchObject({
    budget: 1,
    prices: { local: { input: 0.5, output: 2 } },
  });
  expect((await user.stint('set out --budget none')).stdout).toMatch(/--budget +none/);
});

test('a grant that arrives after its calls have ended is given back', async ({ user }) => {
  user.write('in.jsonl', messages(1));
  const { id: jobId, endpoint, model } = (await user.stint('run in.jsonl --out out --budget 5 --json')).json;
  const [{ id }] = await user.sql(
    `insert into stint.leases (job_id, kind, epoch, worker) values ($1, 'stint', 0, 'test') returning id`,
    [jobId],
  );
  const ledger = await openLedger((await user.stack()).databaseUrl);
  const [asked, granted] = [gate(), gate()];
  let requests = 0;
  async function transaction(work) {
    if (++requests === 2) {
      asked.open();
      await granted.opened;
    }
    return ledger.transaction(work);
  }
  const budget = new LeaseBudget({
    ledger: { ...ledger, transaction },
    lease: { id, jobId },
    target: { endpoint },
    limits: () => limitsOf({ budget: 5 }),
    stopper: new AbortController(),
    pause: async () => {},
  });
  const window = encode({ endpoint }, pingPrompt(model));
  const unbilled = { kind: 'busy', message: '', maybeBilled: false } as const;

  const first = await budget.take(window);
  const second = budget.take(window);
  await asked.opened;
  first(unbilled);
  (await second)(unbilled);
  granted.open();
  await budget.close();
  await ledger.close();
  expect(
    await user.sql(
      'delete from stint.leases where id = $1 returning round(reserved::numeric, 9)::float8 as reserved',
      [id],
    ),
  ).toEqual([{ reserved: 0 }]);
});
