import { expect, test } from 'vitest';
import { simulate } from './simulation/simulate.js';
import { expectToSurvive, rig } from './slices.js';

test('power cuts and zombies break nothing, and a seed replays', async () => {
  const { runs, failures } = await simulate(rig, [1, 1]);
  expect(failures).toEqual([]);
  const [first, again] = runs.filter(({ seed }) => seed === 1);
  expect(first.events).toEqual(expect.arrayContaining(['power cut', 'freeze']));
  expect(again.trace).toEqual(first.trace);
});

test('a full disk, a lost reply, a short write, a power cut and a zombie cost a batch nothing', () =>
  expectToSurvive(
    'realtime',
    Number.POSITIVE_INFINITY,
    /^full disk at stint 1: insert into blocks/,
    /^full disk at publish 1: write results/,
    /^lost reply at stint 1: insert into blocks/,
    /^short write at publish 1: write results/,
    /^power cut at rewrite 1: rename results/,
    /^freeze at publish 1: sync in.jsonl.md/,
  ));

test('a power cut during a repair does not halt the job over lines that were never synced', () =>
  expectToSurvive('unsynced', Number.POSITIVE_INFINITY, /^power cut at rewrite 1: write results/));
