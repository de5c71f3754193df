import { expect, test } from 'vitest';
import { simulate } from './simulation/simulate.js';
import { expectToSurvive, rig } from './slices.js';

test('on a full disk a batch waits and says why, keeps what it has bought, and goes on when there is room', () =>
  expectToSurvive(
    'realtime',
    Number.POSITIVE_INFINITY,
    /^full disk at publish: write results/,
    /^full disk at publish: write results.*twice/,
    /^full disk at stint: insert into blocks/,
  ));

test('power cuts and zombies break nothing, and a seed replays', async () => {
  const { runs, failures } = await simulate(rig, [1, 1]);
  expect(failures).toEqual([]);
  const [first, again] = runs.filter(({ seed }) => seed === 1);
  expect(first.events).toEqual(expect.arrayContaining(['power cut', 'freeze']));
  expect(again.trace).toEqual(first.trace);
});
