// These stacks name another home's servers as external ones, so each is only a supervisor and a worker.
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { diagnoseStack, findStack, stopStack } from '../../workers/stack/index.js';
import { eventually, failureOf, isRunning, kill, newStack, occupy, pidsOf, sql } from './harness.js';

const provider = newStack({}, { onEnd: afterAll });
let external = {};

beforeAll(async () => {
  const { databaseUrl, temporalAddress } = await provider.ensure();
  external = { STINT_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress };
});

describe('external services', () => {
  test('leave only the worker to run, and must then be named by every command', async () => {
    const stack = newStack({ ...external, TEMPORAL_NAMESPACE: 'default' });
    expect(await stack.ensure()).toEqual({
      databaseUrl: external.STINT_DATABASE_URL,
      temporalAddress: external.TEMPORAL_ADDRESS,
      ui: null,
      pids: { supervisor: expect.any(Number), postgres: null, temporal: null, workers: [expect.any(Number)] },
    });
    expect(stack.events('start')[0].env).toMatchObject({ ...external, TEMPORAL_NAMESPACE: 'default' });
    expect(await failureOf(stack.ensure({ env: { TEMPORAL_ADDRESS: undefined } }))).toMatchObject({
      kind: 'usage',
      code: 'stack-mismatch',
    });
    const findings = await diagnoseStack(stack.env);
    expect(findings.filter(({ found, state }) => state === 'ok' && found.includes('external'))).toHaveLength(
      2,
    );
  });

  test('can be mixed with embedded ones', async () => {
    const stack = newStack({
      TEMPORAL_ADDRESS: external.TEMPORAL_ADDRESS,
      STINT_TEMPORAL_UI: 'http://127.0.0.1:9/',
    });
    const info = await stack.ensure();
    expect(info).toMatchObject({
      ui: 'http://127.0.0.1:9',
      pids: { postgres: expect.any(Number), temporal: null },
    });
    expect(await sql(info.databaseUrl, 'select 1 as n')).toEqual([{ n: 1 }]);
  });

  test('that do not answer are named, without their password', async () => {
    const address = `127.0.0.1:${(await occupy(0)).address().port}`;
    for (const [code, env] of [
      ['postgres-unreachable', { STINT_DATABASE_URL: `postgres://me:hunter2@${address}/x` }],
      ['temporal-unreachable', { TEMPORAL_ADDRESS: address }],
    ]) {
      const stack = newStack({ ...external, ...env });
      const error = await failureOf(stack.ensure());
      expect(error).toMatchObject({ code, message: expect.stringContaining(address) });
      const missing = (await diagnoseStack(stack.env)).filter(({ state }) => state === 'missing');
      expect(missing).toMatchObject([{ found: expect.stringContaining(address) }]);
      expect(
        error.message + missing[0].found + readFileSync(join(stack.home, 'logs/supervisor.log')),
      ).not.toContain('hunter2');
    }
  });
});

describe('a worker that cannot start', () => {
  test('has its fatal error thrown to the caller', async () => {
    const stack = newStack(external);
    stack.tell('fatal');
    expect(await failureOf(stack.ensure())).toMatchObject({
      name: 'StintError',
      kind: 'usage',
      code: 'ledger-too-new',
      message: 'The ledger is too new.',
      remedy: `Upgrade. The log is ${join(stack.home, 'logs/worker.log')}.`,
    });
    expect(await findStack(stack.env)).toBeNull();
    stack.untell('fatal');
    expect((await stack.ensure()).pids.workers).toHaveLength(1);
  });

  test('has its crash quoted to the caller', async () => {
    const stack = newStack(external);
    stack.tell('crash');
    expect(await failureOf(stack.ensure())).toMatchObject({
      code: 'worker-failed',
      message: 'The worker exited with code 1: Error: the stand-in was told to crash',
    });
  });
});

describe.concurrent('a frozen', () => {
  test('worker gets a successor, and drains when it is continued', async ({ onTestFinished }) => {
    const stack = newStack(external, { onEnd: onTestFinished });
    const [frozen] = (await stack.ensure()).pids.workers;
    process.kill(frozen, 'SIGSTOP');
    const value = { endpoint: 'http://127.0.0.1:9', credentials: { key: 'dummy-key' }, proxy: {} };
    const [successor] = (await stack.ensure({ key: { values: [value], replace: true } })).pids.workers;
    expect(stack.events('start').at(-1)).toMatchObject({ pid: successor, keys: [value] });
    expect(isRunning(frozen)).toBe(true);
    process.kill(frozen, 'SIGCONT');
    await eventually(() => !isRunning(frozen));
    expect(stack.events('draining')).toMatchObject([{ pid: frozen }]);
    expect((await stack.ensure()).pids.workers).toEqual([successor]);
  });

  test('worker outlives its supervisor, but not a stop', async ({ onTestFinished }) => {
    const stack = newStack(external, { onEnd: onTestFinished });
    const { pids } = await stack.ensure();
    process.kill(pids.workers[0], 'SIGSTOP');
    await kill(pids.supervisor);
    await stack.ensure();
    expect(isRunning(pids.workers[0])).toBe(true);
    await stopStack(stack.env);
    expect(isRunning(pids.workers[0])).toBe(false);
  });

  test('supervisor is reported, and does not blame its worker for the lost time', async ({
    onTestFinished,
  }) => {
    const stack = newStack(external, { onEnd: onTestFinished });
    const info = await stack.ensure();
    for (const pid of pidsOf(info)) process.kill(pid, 'SIGSTOP');
    expect(await failureOf(stack.ensure())).toMatchObject({ code: 'supervisor-unresponsive' });
    process.kill(info.pids.supervisor, 'SIGCONT');
    expect(await stack.ensure()).toEqual(info);
    process.kill(info.pids.supervisor, 'SIGSTOP');
    expect(await stopStack(stack.env)).toBe(true);
    expect(pidsOf(info).filter(isRunning)).toEqual([]);
  });
});

describe('the supervisor', () => {
  test('stops when idle, but not when busy or told never to', async () => {
    const [busy, never, idle] = ['0.01', '0', '0.03'].map((minutes) =>
      newStack({ ...external, STINT_IDLE_MINUTES: minutes }),
    );
    busy.tell('busy');
    const kept = await Promise.all([busy.ensure(), never.ensure()]);
    const stopped = await idle.ensure();
    await eventually(() => !pidsOf(stopped).some(isRunning));
    expect(await Promise.all([findStack(busy.env), findStack(never.env)])).toEqual(kept);
  });

  test('gives a working stack to a command that arrives during an idle stop', async () => {
    const stack = newStack(external);
    stack.tell('slow-drain');
    const before = await stack.ensure({ env: { STINT_IDLE_MINUTES: '0.005' } });
    await eventually(() => stack.events('draining').length > 0);
    const after = await stack.ensure({ onProgress: () => stack.untell('slow-drain') });
    expect(pidsOf(before).filter(isRunning)).toEqual([]);
    expect(pidsOf(after).filter(isRunning)).toHaveLength(2);
  });

  test('stops when its home is deleted', async () => {
    const stack = newStack(external);
    const info = await stack.ensure();
    rmSync(stack.home, { recursive: true });
    await eventually(() => !pidsOf(info).some(isRunning));
    expect(existsSync(stack.home)).toBe(false);
  });

  test('leaves the mode of a folder that holds other things', async () => {
    const stack = newStack(external);
    mkdirSync(stack.home);
    chmodSync(stack.home, 0o755);
    writeFileSync(join(stack.home, 'notes.txt'), '');
    await stack.ensure();
    expect(['.', 'run', 'logs'].map((path) => statSync(join(stack.home, path)).mode & 0o777)).toEqual([
      0o755, 0o700, 0o700,
    ]);
  });
});
