import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { diagnoseStack, findStack, stopStack } from '../../workers/stack/index.js';
import { required } from '../support/programs.js';
import { eventually, failureOf, isRunning, kill, newStack, occupy, pidsOf, portOf, sql } from './harness.js';

const SECRET = 'dummy-key-that-must-not-leak';
const ENDPOINT = 'http://127.0.0.1:9';
const key = (value, replace, endpoint = ENDPOINT) => ({
  key: { values: [{ endpoint, credentials: { key: value }, proxy: {} }], replace },
});
const onLinux = process.platform === 'linux';

const stack = newStack(
  {
    ANTHROPIC_API_KEY: SECRET,
    MY_COPY: `Bearer ${SECRET}`,
    LANG: 'POSIX',
    PGPORT: '1',
    TEMPORAL_NAMESPACE: 'other',
  },
  { name: `a home #1?%41 it's é/${'long'.repeat(40)}`, onEnd: afterAll },
);
let first = [];

beforeAll(async () => {
  mkdirSync(stack.home, { recursive: true, mode: 0o755 });
  first = await Promise.all([1, 2, 3].map(() => stack.ensure(key(SECRET, true))));
});

async function withTemporal(use) {
  const connection = await Connection.connect({ address: first[0].temporalAddress });
  return use(new Client({ connection })).finally(() => connection.close());
}

describe('a stack in a home with a long and awkward name', () => {
  test('is started once by commands that arrive together, with their key in its first message', async () => {
    expect(first).toEqual([first[0], first[0], first[0]]);
    expect(pidsOf(first[0]).filter(isRunning)).toHaveLength(4);
    expect(stack.events('start')).toMatchObject([
      { keys: [{ endpoint: ENDPOINT, credentials: { key: SECRET } }] },
    ]);
    const lines = [];
    expect(await stack.ensure({ onProgress: (line) => lines.push(line) })).toEqual(first[0]);
    expect(lines).toEqual([]);
    expect(await findStack(stack.env)).toEqual(first[0]);
  });

  test("has a durable database that knows non-ASCII letters, whatever the caller's locale", async () => {
    const query = `select lower('ÉCOLE ЖУК') as lower, to_tsvector('ÜBER Жук') @@ to_tsquery('über & жук') as found,
      current_setting('server_encoding') as encoding, current_setting('fsync') as fsync`;
    expect(await sql(first[0].databaseUrl, query)).toEqual([
      { lower: 'école жук', found: true, encoding: 'UTF8', fsync: 'on' },
    ]);
  });

  test('gives a URL that psql takes', () => {
    expect(
      execFileSync(required('psql', 'postgresql-client'), ['-XAtc', 'select 42', first[0].databaseUrl], {
        encoding: 'utf8',
      }),
    ).toBe('42\n');
  });

  test('serves the UI, and keeps history for 30 days inside the home', async () => {
    expect((await fetch(first[0].ui)).status).toBe(200);
    const { config } = await withTemporal((client) =>
      client.workflowService.describeNamespace({ namespace: 'default' }),
    );
    expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(30 * 86_400);
    expect(statSync(join(stack.home, 'temporal/history.db')).size).toBeGreaterThan(0);
  });

  test('is closed to other users', async () => {
    const modes = ['.', 'run', 'postgres/data/stint-password'].map(
      (path) => statSync(join(stack.home, path)).mode & 0o777,
    );
    expect(modes).toEqual([0o700, 0o700, 0o600]);
    const guess = first[0].databaseUrl.replace(/:\w+@/, ':guess@');
    await expect(sql(guess, 'select 1')).rejects.toThrow('password authentication failed');
    expect(await sql(first[0].databaseUrl, 'select distinct auth_method from pg_hba_file_rules')).toEqual([
      { auth_method: 'scram-sha-256' },
    ]);
  });

  test('listens on loopback only', () => {
    const ours = execFileSync(required('ss', 'iproute2'), ['-Hltunp'], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => pidsOf(first[0]).some((pid) => line.includes(`pid=${pid},`)));
    expect(new Set(ours.map((line) => line.split(/\s+/)[4].replace(/:\d+$/, '')))).toEqual(
      new Set(['127.0.0.1']),
    );
  });

  test('puts the key in no argument or environment', () => {
    const { env } = stack.events('start')[0];
    expect(Object.keys(env).filter((name) => /^(ANTHROPIC_|TEMPORAL_|MY_COPY)/.test(name))).toEqual([
      'TEMPORAL_ADDRESS',
    ]);
    expect(env).toMatchObject({
      STINT_DATABASE_URL: first[0].databaseUrl,
      TEMPORAL_ADDRESS: first[0].temporalAddress,
    });
    for (const pid of onLinux ? pidsOf(first[0]) : []) {
      for (const file of ['environ', 'cmdline'])
        expect(readFileSync(`/proc/${pid}/${file}`, 'utf8')).not.toContain(SECRET);
    }
  });

  test('replaces a key only when asked to, and hands every key and the same seat to the next worker', async () => {
    await stack.ensure(key('ignored', false));
    await stack.ensure(key('local', false, 'http://127.0.0.1:8'));
    await stack.ensure(key('corrected', true));
    const { pids } = await stack.ensure(key('corrected', true));
    expect(stack.events('key').map((event) => event.key.credentials.key)).toEqual(['local', 'corrected']);
    await kill(pids.workers[0]);
    await stack.ensure();
    const [before, after] = stack.events('start');
    expect(after.seat).toBe(before.seat);
    expect(after.keys.map((each) => each.credentials.key)).toEqual(['corrected', 'local']);
  });

  test('restarts a killed Postgres on its address, once a busy backend has let go', async () => {
    const { databaseUrl, pids } = await stack.ensure();
    await sql(databaseUrl, 'create table kept as select 7 as n');
    const client = new pg.Client(databaseUrl).on('error', () => {});
    await client.connect();
    const [{ pid: backend }] = (await client.query('select pg_backend_pid() as pid')).rows;
    process.kill(backend, 'SIGSTOP');
    try {
      await kill(pids.postgres);
      await eventually(() =>
        readFileSync(join(stack.home, 'logs/postgres.log'), 'utf8').includes('still in use'),
      );
    } finally {
      process.kill(backend, 'SIGCONT');
    }
    expect(await stack.ensure()).toMatchObject({ databaseUrl, pids: { workers: pids.workers } });
    expect(await sql(databaseUrl, 'select n from kept')).toEqual([{ n: 7 }]);
    await eventually(() => stack.events('recheck').length === 1);
  });

  test('restarts a killed Temporal on its address, with its workflows', async () => {
    const { temporalAddress, ui, pids } = await stack.ensure();
    await withTemporal((client) => client.workflow.start('any', { workflowId: 'kept', taskQueue: 'none' }));
    await kill(pids.temporal);
    expect(await stack.ensure()).toMatchObject({ temporalAddress, ui });
    expect((await withTemporal((client) => client.workflow.getHandle('kept').describe())).status.name).toBe(
      'RUNNING',
    );
    await eventually(() => stack.events('recheck').length === 2);
  });

  test("says so when a stranger takes a restarting server's port, and recovers when it leaves", async () => {
    const { temporalAddress, pids } = await stack.ensure();
    process.kill(pids.supervisor, 'SIGSTOP');
    const stranger = await kill(pids.temporal)
      .then(() => occupy(portOf(temporalAddress)))
      .finally(() => process.kill(pids.supervisor, 'SIGCONT'));
    await eventually(async () => (await findStack(stack.env)).pids.temporal === null);
    expect(await failureOf(stack.ensure())).toMatchObject({ code: 'port-taken' });
    stranger.close();
    expect(await stack.ensure()).toMatchObject({ temporalAddress });
  });

  test("passes on a restarted worker's fatal error, and recovers once the cause is gone", async () => {
    const { pids } = await stack.ensure();
    stack.tell('fatal');
    await kill(pids.workers[0]);
    expect(await failureOf(stack.ensure())).toMatchObject({ kind: 'usage', code: 'ledger-too-new' });
    expect((await diagnoseStack(stack.env)).at(-1)).toMatchObject({ name: 'Supervisor', state: 'warning' });
    stack.untell('fatal');
    expect((await stack.ensure()).pids.supervisor).toBe(pids.supervisor);
  });

  test('accepts its own addresses by name, and no others', async () => {
    const info = await stack.ensure();
    const own = {
      STINT_DATABASE_URL: info.databaseUrl,
      TEMPORAL_ADDRESS: `localhost:${portOf(info.temporalAddress)}`,
    };
    expect(await stack.ensure({ env: own })).toEqual(info);
    const error = await failureOf(
      stack.ensure({ env: { STINT_DATABASE_URL: 'postgres://me:hunter2@127.0.0.1:9/x' } }),
    );
    expect(error).toMatchObject({
      kind: 'usage',
      code: 'stack-mismatch',
      remedy: expect.stringContaining('stint down'),
    });
    expect(error.message).not.toContain('hunter2');
  });

  test('bounds its logs', async () => {
    const log = join(stack.home, 'logs/worker.log');
    // It grows in one step, so that it cannot be moved half way through a write.
    truncateSync(log, 9 << 20);
    await eventually(() => statSync(log).size < 1 << 20);
    expect(statSync(`${log}.1`).size).toBeGreaterThan(8 << 20);
    rmSync(`${log}.1`);
  });

  test('passes its examination', async () => {
    const findings = await diagnoseStack(stack.env);
    expect(findings.map(({ name, state }) => `${name} ${state}`)).toEqual([
      'Node ok',
      'Home ok',
      'Postgres ok',
      'Temporal ok',
      'Supervisor ok',
    ]);
  });

  test('lets the worker drain before the servers stop, and leaves nothing running', async () => {
    const info = await stack.ensure();
    stack.tell('slow-drain');
    const stopping = stopStack(stack.env);
    await eventually(() => stack.events('draining').length > 0);
    expect(await sql(info.databaseUrl, 'select n from kept')).toEqual([{ n: 7 }]);
    expect((await fetch(info.ui)).status).toBe(200);
    stack.untell('slow-drain');
    expect(await stopping).toBe(true);
    expect(pidsOf(info).filter(isRunning)).toEqual([]);
    expect(await findStack(stack.env)).toBeNull();
    expect(await stopStack(stack.env)).toBe(false);
  });

  test('has written the key to no file in all that time', () => {
    const grep = (text) => spawnSync('grep', ['-rqF', '-D', 'skip', text, stack.home]).status;
    expect([grep('worker is ready'), grep(SECRET)]).toEqual([0, 1]);
  });
});
