import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { billed } from '../shipments/support.js';
import { reply, tiers } from '../simulator/index.js';
import { KEY, test } from '../support/product.js';

/** The states of the findings from the first live one on, by name. */
function live(findings: { name: string; state: string }[]) {
  const from = findings.findIndex(({ name }) => name === 'Messages');
  return Object.fromEntries(findings.slice(from).map(({ name, state }) => [name, state]));
}

test('doctor --live finds every feature, says what it cost, and starts nothing', async ({ user, model }) => {
  model.configure({
    limits: tiers.start,
    script({ request }) {
      if (!request.tools) return undefined;
      return request.messages.length === 1
        ? reply.toolUse('find_parcel', { parcel: 4417 })
        : reply.text('At Carlisle.');
    },
  });
  const { code, json } = await user.stint('doctor --live --json');
  expect(code).toBe(0);
  expect(Object.values(live(json.findings))).toEqual(Array(9).fill('ok'));
  expect(json.calls).toBe(model.calls.length);
  expect(json.dollars).toBeCloseTo(billed(model), 10);
  expect(model.batches).toEqual([]);
  expect(existsSync(user.home)).toBe(false);

  for (const other of ['claude-fable-5-2', 'claude-haiku-4-5']) {
    const { json: report } = await user.stint(`doctor --live --model ${other} --json`);
    expect(Object.values(live(report.findings))).toEqual(Array(9).fill('ok'));
    expect(report.dollars).toBeLessThan(0.1);
  }
});

test('doctor --live warns of what a compatible server lacks, and fails on a bad key', async ({
  user,
  model,
}) => {
  model.configure({ compatible: true });
  const local = await user.stint('doctor --live --model local --json', { ANTHROPIC_API_KEY: undefined });
  expect([local.code, local.json.dollars]).toEqual([0, null]);
  expect(live(local.json.findings)).toMatchObject({
    Messages: 'ok',
    Streaming: 'ok',
    'Rate limits': 'warning',
    'Prompt caching': 'warning',
    'Models route': 'warning',
    'Token counting': 'warning',
    'Message Batches': 'warning',
  });
  expect(local.json.findings.at(-1).remedy).toBe('--mode batch will not work.');

  model.configure({ compatible: false, keys: ['another'] });
  const refused = await user.stint('doctor --live');
  expect(refused.code).toBe(1);
  expect(refused.said).toMatch(/refused the key[\s\S]*made 1 call and cost \$0\.00/);
  expect(refused.said).not.toContain(KEY);
});
