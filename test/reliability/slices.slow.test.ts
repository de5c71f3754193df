import { test } from 'vitest';
import { expectToSurvive } from './slices.js';

test('a job that is paused on a full disk stays paused, and a fault in a recovery costs nothing', () =>
  expectToSurvive('realtime', 100, /^full disk at publish 1: write results.*twice/));

test('a rewrite rolls forward after a power cut between two renames', () =>
  expectToSurvive('revision', 100, /^power cut at rewrite 1: rename results/));

test('a shipment whose confirmation is lost is not bought again', () =>
  expectToSurvive('shipped', 100, /^crash at pollShipments 1: update shipments/));

test.each(['edits', 'command', 'mail'])(
  "a worker that freezes after an agent's intent is committed never starts the tool: %s",
  (scenario) =>
    expectToSurvive(scenario, Number.POSITIVE_INFINITY, /^freeze at useTool 1: insert into tool_calls/),
);

test.each([
  ['small', /^power cut at startBatch 1: write results/],
  ['steps', /^lost reply at nextBatchAction \d+: insert into passes/],
  ['attachments', /^crash at stint 1: insert into blocks/],
  ['fleet', /^lost reply at tendFleet 1: insert into jobs/],
])('the %s scenario survives a fault at its own work', (scenario, aim) =>
  expectToSurvive(scenario, Number.POSITIVE_INFINITY, aim),
);
