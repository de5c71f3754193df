import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { kill } from '../support/faults.js';
import { test } from '../support/product.js';
import { longRun, read, rulesOf, shell, stepOf, windowTokens } from './script.js';
import { AGENT, lines, postServer, setUp } from './support.js';

/** Enough for several stints and several runs of the workflow. More turns only repeat those. */
const STEPS = 200;
const BUDGET = 4500;
const RULES = ['Never mail a customer twice.', 'Keep the log in order.'];

test('a long job, with kills, forgets no rule and repeats no unsafe call', { timeout: 600_000 }, async ({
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
    { 'data.txt': lines(STEPS) },
  );
  const run = longRun(STEPS, (n) => {
    if (n % 50 === 0) return [shell(`echo ${n} >> log.txt; sleep 0.1`)];
    return [n % 10 === 0 ? ['post__send', { to: `${n}` }] : read('data.txt', { from: n, to: n })];
  });
  // Milliseconds after a step is asked for: one kill falls on a command, one on a mail, and one on a read.
  const kills = new Map([
    [50, 80],
    [110, 40],
    [163, 0],
  ]);
  const stated: (string | undefined)[] = [];
  const killed: number[] = [];
  model.configure({
    keepBodies: false,
    async script(call) {
      stated.push(rulesOf(call));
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
  expect(ended.json.agent.turns).toBeGreaterThan(STEPS);
  expect(ended.json.agent.stints).toBeGreaterThan(3);
  expect(new Set([...killed, ...(await user.stack()).pids.workers]).size).toBe(4);
  expect(model.calls.length - ended.json.agent.turns).toBeLessThanOrEqual(3);
  expect(stated).toHaveLength(model.calls.length);
  expect(stated.filter((rules) => rules !== `- ${RULES.join('\n- ')}`)).toEqual([]);
  expect(Math.max(...model.calls.map(windowTokens))).toBeLessThanOrEqual(BUDGET);

  const effects = `${user.read('ws/log.txt')}${user.read('sent.txt')}`.trim().split('\n');
  expect(new Set(effects).size).toBe(effects.length);
  expect(effects.length).toBeGreaterThanOrEqual(Math.floor(STEPS / 10) - 3);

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
    expect(runs).toBeGreaterThan(2);
  });
});
