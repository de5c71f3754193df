import { expect, test } from 'vitest';
import { simulate } from './simulation/simulate.js';
import { rig } from './slices.js';

test('power cuts and zombies break nothing, and a seed replays', async () => {
  const { runs, failures } = await simulate(rig, [1, 1]);
  expect(failures).toEqual([]);
  const [first, again] = runs.filter(({ seed }) => seed === 1);
  expect(first.events).toEqual(expect.arrayContaining(['power cut', 'freeze']));
  expect(again.trace).toEqual(first.trace);
});
