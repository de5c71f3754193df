/** Seeded slices of `npm run sweep` and `npm run simulate`, for a test file. */
import { beforeAll, expect } from 'vitest';
import { type Rig, startRig } from './rig/rig.js';
import { describe, isSampled, sweep } from './sweep/sweep.js';
import type { Aim } from './sweep/trial.js';

export let rig: Rig;
beforeAll(async () => {
  rig = await startRig();
  return () => rig.stop();
});

/** Fails a scenario at the first aim that fits each pattern, and at one in `every` of the rest. */
export async function expectToSurvive(scenario: string, every: number, ...patterns: RegExp[]) {
  function choose(aims: Aim[]) {
    const named = patterns.map((pattern) => aims.find((aim) => pattern.test(describe(aim))));
    expect(named).not.toContain(undefined);
    return [...new Set([...(named as Aim[]), ...aims.filter((aim) => isSampled(aim, every, 1))])];
  }
  const { failures, faults } = await sweep(rig, { scenario, choose });
  expect(failures).toEqual([]);
  expect(faults.length).toBeGreaterThanOrEqual(patterns.length);
}
