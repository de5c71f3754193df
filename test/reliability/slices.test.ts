/** Seeded slices of `npm run sweep` and `npm run simulate`, and the aims that have found faults before. */
import { beforeAll, expect, test } from 'vitest';
import { type Rig, startRig } from './rig/rig.js';
import { simulate } from './simulation/simulate.js';
import { describe, sample, sweep } from './sweep/sweep.js';
import type { Aim } from './sweep/trial.js';

let rig: Rig;
beforeAll(async () => {
  rig = await startRig();
  return () => rig.stop();
});

/** Fails a scenario at the first aim that fits each pattern, and at one in `every` of the rest. */
async function expectToSurvive(scenario: string, every: number, ...patterns: RegExp[]) {
  function choose(aims: Aim[]) {
    const named = patterns.map((pattern) => aims.find((aim) => pattern.test(describe(aim))));
    expect(named).not.toContain(undefined);
    return [...new Set([...(named as Aim[]), ...sample(aims, every, 1)])];
  }
  const { failures, faults } = await sweep(rig, { scenario, choose });
  expect(failures).toEqual([]);
  expect(faults.length).toBeGreaterThanOrEqual(patterns.length);
}

test('on a full disk a batch waits and says why, keeps what it has bought, and goes on when there is room', () =>
  expectToSurvive(
    'realtime',
    400,
    /^full disk at publish: write results/,
    /^full disk at stint: insert into blocks/,
    /^lost reply at stint: insert into blocks/,
    /^short write at publish: write results/,
    /^power cut at rewrite: rename results/,
  ));

test('a rewrite rolls forward after a power cut between two renames', () =>
  expectToSurvive('revision', 1000, /^power cut at rewrite: rename results/));

test('a shipment whose confirmation is lost is not bought again', () =>
  expectToSurvive('shipped', 1000, /^crash at tendShipments: update shipments/));

test("a worker that freezes after an agent's intent is committed never starts the tool", () =>
  expectToSurvive(
    'agent',
    Number.POSITIVE_INFINITY,
    /^freeze at useTool: insert into actions .* #1$/,
    /^freeze at useTool: insert into actions .* #3$/,
    /^freeze at useTool: insert into actions .* #4$/,
  ));

test('power cuts and zombies break nothing, and a seed replays', async () => {
  const { runs, failures } = await simulate(rig, [1, 1, 2]);
  expect(failures).toEqual([]);
  const [first, again] = runs.filter(({ seed }) => seed === 1);
  expect(first.events).toEqual(expect.arrayContaining(['power cut', 'freeze']));
  expect(again.trace).toEqual(first.trace);
});
