import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect } from 'vitest';
import { kill } from '../support/faults.js';
import { test } from '../support/product.js';
import { closingOf, longRun, read, shell, stepOf, windowTokens } from './script.js';
import { AGENT, lines, postServer, setUp } from './support.js';

const STEPS = 985;
const BUDGET = 4500;
const RULES = ['Never mail a customer twice.', 'Keep the log in order.'];

test('a thousand turns, with kills, forget no rule and repeat no unsafe call', { timeout: 600_000 }, async ({
  user,
  model,
}) => {
  setUp(
    user,
    {
      rules: RULES,
      mcp: postServer(user),
      checks: [{ exists: 'log.txt' }],
      limits: { windowTokens: BUDGET, stintTurns: 60 },
    },
    { 'data.txt': lines(1000) },
  );
  const run = longRun(STEPS, (n) => {
    if (n % 50 === 0) return [shell(`echo ${n} >> log.txt; sleep 0.1`)];
    return [n % 10 === 0 ? ['post__send', { to: `${n}` }] : read('data.txt', { from: n, to: n })];
  });
  // Some kills fall anywhere, and some just after an unsafe call has been asked for.
  const point = fc.tuple(fc.integer({ min: 1, max: 190 }), fc.integer({ min: 0, max: 120 }));
  const kills = new Map(
    fc.sample(fc.noBias(point), { seed: 5, numRuns: 5 }).map(([offset, delay], at) => {
      const step = 190 * at + offset;
      return [at % 2 === 0 ? 50 * Math.ceil(step / 50) : step, delay];
    }),
  );
  const closings: string[] = [];
  const killed: number[] = [];
  model.configure({
    keepBodies: false,
    async script(call) {
      closings.push(closingOf(call));
      const delay = kills.get(stepOf(call));
      if (delay !== undefined && kills.delete(stepOf(call))) {
        const { workers } = (await user.stack()).pids;
        killed.push(...workers);
        void setTimeout(delay).then(() => kill(workers));
      }
      return run(call);
    },
  });

  let ended = await user.stint(AGENT);
  while (ended.json.reason?.code === 'unknown-outcome') {
    await user.stint('deny ws');
    ended = await user.stint('watch ws --json');
  }
  expect([ended.code, ended.json.state]).toEqual([0, 'complete']);
  expect(ended.json.agent.turns).toBeGreaterThanOrEqual(1000);
  expect(new Set([...killed, ...(await user.stack()).pids.workers]).size).toBe(6);
  expect(model.calls.length - ended.json.agent.turns).toBeLessThanOrEqual(5);
  expect(closings).toHaveLength(model.calls.length);
  expect(closings.filter((closing) => !closing.endsWith(`Rules:\n- ${RULES.join('\n- ')}`))).toEqual([]);
  expect(Math.max(...model.calls.map(windowTokens))).toBeLessThanOrEqual(BUDGET);

  const effects = `${user.read('ws/log.txt')}${user.read('sent.txt')}`.trim().split('\n');
  expect(new Set(effects).size).toBe(effects.length);
  expect(effects.length).toBeGreaterThanOrEqual(Math.floor(STEPS / 10) - 5);

  await user.temporal(async (client) => {
    const workflowId = ended.json.workflowId;
    let runs = 0;
    for (let runId: string | undefined; runs === 0 || runId; runs++) {
      const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
      const events = history.events ?? [];
      expect(events.length).toBeLessThan(1100);
      const payloads = events.flatMap((event) => [
        ...(event.activityTaskScheduledEventAttributes?.input?.payloads ?? []),
        ...(event.activityTaskCompletedEventAttributes?.result?.payloads ?? []),
      ]);
      expect(payloads.map(({ data }) => Buffer.from(data ?? []).toString()).join()).not.toMatch(
        /customer|of the file|\.txt/,
      );
      runId = events[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId ?? undefined;
    }
    expect(runs).toBeGreaterThan(5);
  });
});
