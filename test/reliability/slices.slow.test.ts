import { test } from 'vitest';
import { expectToSurvive } from './slices.js';

test('a lost reply, a short write and a power cut cost a batch nothing', () =>
  expectToSurvive(
    'realtime',
    400,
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

test('on a full disk a batch waits and says why, keeps what it has bought, and goes on when there is room', () =>
  expectToSurvive(
    'realtime',
    Number.POSITIVE_INFINITY,
    /^full disk at publish: write results/,
    /^full disk at publish: write results.*twice/,
    /^full disk at stint: insert into blocks/,
  ));
