import { expect } from 'vitest';
import { cancel } from '../../client/jobs/control.js';
import { parseGrid, submitProbe } from '../../client/probe/submit.js';
import { AGENT_WINDOW } from '../../core/agent/limits.js';
import { anyWorkerHasKey } from '../../db/hosts/workers.js';
import { getJob } from '../../db/jobs/jobs.js';
import type { Cell } from '../../schema/probe/result.js';
import { test } from '../library/support.js';
import { sessionOf } from '../search/session.js';
import { errors } from '../simulator/index.js';
import { kill } from '../support/faults.js';
import { messages } from '../support/product.js';
import { gate, until } from '../support/wait.js';
import { reader } from './reader.js';

const missed = (cells: Cell[]) =>
  cells
    .filter((cell) => cell.correct < cell.trials)
    .map(({ task, length, depth }) => `${task} ${length} ${depth}`);

test('finds the blind middle of a model that has one, through kill -9, and warns the jobs that exceed it', async ({
  user,
  model,
  stint,
  said,
}) => {
  const held = gate();
  const read = reader(3000);
  model.configure({
    script: async (call) => (call.sequence > 40 ? held.opened.then(() => read(call)) : read(call)),
  });
  const command = 'probe --lengths 1000,2000,8k --trials 2 --concurrency 4';
  const first = user.start(command);
  await model.waitForCalls(41);
  kill([first.child.pid, ...(await user.stack()).pids.workers]);
  held.open();

  const second = await user.stint(`${command} --json`);
  expect(second.stderr).toContain('Attached to probe');
  expect(second.code).toBe(0);
  const { id, cells, safeLength, total } = JSON.parse(second.stdout);
  expect(safeLength).toBe(2000);
  expect(missed(cells)).toEqual([
    ...['needle', 'distractors', 'chain', 'indirect', 'prohibition'].map((task) => `${task} 8000 50`),
    'aggregate 8000 null',
  ]);
  for (const { trials, length, inputTokens } of cells) {
    expect(trials).toBe(2);
    expect(inputTokens / length).toBeGreaterThan(0.93);
    expect(inputTokens / length).toBeLessThanOrEqual(1);
  }
  // Two calls gauge the model's count, and every trial is a request of its own.
  expect(new Set(model.calls.map((call) => call.body)).size).toBe(total + 2);
  expect(model.calls.length).toBeLessThanOrEqual(total + 2 + 2 * 4);

  const { stdout } = await user.stint(`status ${id}`);
  expect(stdout).toMatch(/8,000 +7,\d{3} +█████ 8\/8 68–100% +····· 0\/8 0–32% +█████ 8\/8/);
  expect(stdout).toContain('Safe length: 2,000 tokens.\nAt 8,000 tokens and depth 50% it scores 0 of 8');

  const page = (await user.stint(`report ${id} --out -`)).stdout;
  expect(page).toContain('Safe length: 2,000 tokens.');
  expect(page.match(/<td class="red">/g)).toHaveLength(missed(cells).length + 1);
  const request = (await user.stint(`window ${id} 0 --request`)).stdout.trim();
  expect(request).toBe(model.calls[2]?.body);

  user.write('work/file', '');
  const warning = `may reach 32000 tokens, and probe ${id} gives claude-haiku-5-5 a safe length of 2000`;
  const warnings = (call: Promise<unknown>) => call.then(() => said.splice(0).join());
  const batch = { records: messages(1), out: user.path('out') };
  const agent = {
    workspace: user.path('work'),
    brief: 'Do nothing.',
    checks: 'none' as const,
    model: 'claude-haiku-5-5',
  };
  expect(await warnings(stint.estimate(batch))).toContain(warning);
  expect(await warnings(stint.estimate({ ...batch, windowTokens: 2000 }))).not.toContain('probe');
  // An agent's default window follows the probe, down to the least that it can work in.
  expect(await warnings(stint.submitAgent(agent))).toContain(
    warning.replace('32000', `${AGENT_WINDOW.least}`),
  );
  expect((await user.stint(`delete ${id} --yes`)).code).toBe(0);
  expect(await warnings(stint.estimate(batch))).not.toContain('probe');
});

test('finds none in a model that has none, and keeps a budget, failed calls and a full window out of the score', async ({
  user,
  model,
}) => {
  const read = reader();
  // The third call is the first trial.
  model.configure({
    contextWindow: 10_000,
    script: (call) => (call.sequence === 3 ? errors.invalidRequest() : read(call)),
  });
  // The simulator counts characters, so these take far fewer tokens than their bytes suggest.
  user.write('notes.txt', 'Посылка ушла со склада с опозданием. '.repeat(300));
  const command = 'probe --tasks needle,chain --lengths 1000,8000,12000 --trials 2 --filler notes.txt --json';

  const estimate = JSON.parse((await user.stint(`${command} --estimate`)).stdout);
  expect([estimate.trials, estimate.calls, model.calls.length]).toEqual([36, 38, 0]);

  const capped = await user.stint(`${command} --budget 0.008`);
  expect(capped.stderr).toContain('longer windows repeat it');
  const { id, state, reason, spend } = JSON.parse(capped.stdout);
  expect([capped.code, state, reason.code]).toEqual([5, 'paused', 'budget']);
  expect(spend.dollars).toBeLessThanOrEqual(0.008);

  const resumed = await user.stint(`resume ${id} --budget 1 --json`);
  expect(resumed.code).toBe(4);
  expect(JSON.parse(resumed.stdout).cells[0]).toMatchObject({ trials: 1, correct: 1, failed: 1 });

  const retried = await user.stint(`retry ${id} --json`);
  const { cells, safeLength, ceiling } = JSON.parse(retried.stdout);
  expect([retried.code, missed(cells), safeLength]).toEqual([0, [], 8000]);
  expect(ceiling).toEqual({ cause: 'context-window', length: 12_000 });
  for (const { length, trials, tooLong } of cells)
    expect([trials, tooLong]).toEqual(length > 10_000 ? [0, 2] : [2, 0]);
  expect(model.calls.at(-1)?.text).toContain('Посылка');
  const counted = cells.filter(({ length }: Cell) => length === 8000).map((cell: Cell) => cell.inputTokens);
  expect(Math.min(...counted)).toBeGreaterThan(7200);
  expect(Math.max(...counted)).toBeLessThan(8000);

  const calls = model.calls.length;
  expect(JSON.parse((await user.stint(command)).stdout)).toMatchObject({ id, cells });
  expect(model.calls).toHaveLength(calls);
});

test("--fresh again goes on with the fresh probe until it ends, and a worker's key will do", async ({
  user,
  model,
  stint,
}) => {
  const held = gate();
  model.configure({ script: (call) => held.opened.then(() => reader()(call)) });
  // Any call hands the key to the stack.
  await stint.list();
  const keyless = await sessionOf({ ...user, env: { ...user.env, ANTHROPIC_API_KEY: '' } });
  const grid = parseGrid({ tasks: ['needle'], lengths: [500], depths: [0], trials: 1 });
  const order = { grid, filler: [], options: { fresh: true }, confirm: async () => true };
  await until(async () => anyWorkerHasKey(keyless.ledger.db, { endpoint: model.url }));
  const { jobId = '' } = (await submitProbe(keyless, order)) ?? {};
  expect(await getJob(keyless.ledger.db, jobId)).toMatchObject({ needsKey: true });
  expect(await submitProbe(keyless, order)).toMatchObject({ outcome: 'attached', jobId });
  await cancel(keyless, jobId);
  expect(await submitProbe(keyless, order)).toMatchObject({ outcome: 'created' });
  held.open();
});
