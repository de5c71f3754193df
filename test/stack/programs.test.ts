import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import which from 'which';
import { examineStack, findStack, stopStack } from '../../workers/stack/index.js';
import { findPostgres } from '../../workers/stack/postgres-programs.js';
import { birthByPs, identify } from '../../workers/stack/processes.js';
import { findTemporal, obtainTemporal } from '../../workers/stack/temporal-program.js';
import { eventually, failureOf, newStack, scratch, script } from './harness.js';

function folderIn(parent, name) {
  mkdirSync(join(parent, name), { recursive: true });
  return realpathSync(join(parent, name));
}

function fakeTemporal(folder, version) {
  return script(join(folder, 'temporal'), `echo 'temporal version 0.0.0-DEV (Server ${version}, UI 2.0.0)'`);
}

function fakePostgres(folder, version) {
  script(join(folder, 'initdb'), '');
  script(join(folder, 'postgres'), `echo 'postgres (PostgreSQL) ${version}'`);
  return folder;
}

describe('Postgres', () => {
  test('is taken from the setting, then PATH, then pg_config, skipping versions that will not do', async () => {
    const root = scratch();
    const [set, old, onPath, configured] = ['91.1', '9.6', '92.1', '93.1'].map((version) =>
      fakePostgres(folderIn(root, version), version),
    );
    script(join(old, 'pg_config'), `echo '${configured}'`);
    const env = { PATH: `${old}:${onPath}` };
    expect((await findPostgres(root, { ...env, STINT_POSTGRES_BIN: set })).folder).toBe(set);
    expect((await findPostgres(root, env)).folder).toBe(onPath);
    writeFileSync(join(folderIn(root, 'postgres/data'), 'PG_VERSION'), '93\n');
    expect((await findPostgres(root, env)).folder).toBe(configured);
    const error = await failureOf(findPostgres(root, { PATH: onPath }));
    expect(error.message).toMatch(/cannot find Postgres 93, which made .* has version 92\.1/);
  });
});

describe('the Temporal CLI', () => {
  /** A download site on loopback, and a machine with nothing installed. */
  async function setUp(serve = (archive) => archive) {
    const root = scratch();
    const bin = folderIn(root, 'bin');
    for (const tool of ['tar', 'gzip', 'mkdir', 'cp']) symlinkSync(which.sync(tool), join(bin, tool));
    fakeTemporal(folderIn(root, 'release'), '1.1.0');
    const archive = execFileSync('tar', ['-czf', '-', '-C', join(root, 'release'), 'temporal']);
    const requests = [];
    const server = createServer((request, response) => {
      requests.push(new URL(request.url, site));
      const answer = JSON.stringify({ archiveUrl: `${site}/archive`, fileToExtract: 'temporal' });
      response.end(request.url === '/archive' ? serve(archive) : answer);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const site = `http://127.0.0.1:${server.address().port}`;
    const env = { PATH: bin, STINT_CACHE: join(root, 'cache') };
    const obtain = () => obtainTemporal({ env, signal: new AbortController().signal, progress() {} }, site);
    return { root, bin, env, requests, obtain };
  }

  test('is taken from the setting, then the cache, then PATH', async () => {
    const { root, bin, env } = await setUp();
    expect(await findTemporal(env)).toBeNull();
    fakeTemporal(bin, '1.2.0');
    expect((await findTemporal(env)).version).toBe('1.2.0');
    fakeTemporal(folderIn(root, 'cache'), '1.3.0');
    expect((await findTemporal(env)).version).toBe('1.3.0');
    expect((await findTemporal({ ...env, STINT_TEMPORAL_BIN: fakeTemporal(root, '1.4.0') })).version).toBe(
      '1.4.0',
    );
  });

  test('is downloaded once when several homes need it together', async () => {
    const { env, requests, obtain } = await setUp();
    const program = { path: join(env.STINT_CACHE, 'temporal'), version: '1.1.0' };
    expect(await Promise.all([obtain(), obtain(), obtain()])).toEqual([program, program, program]);
    expect(requests.map(({ pathname }) => pathname)).toEqual(['/cli/default', '/archive']);
    expect(Object.fromEntries(requests[0].searchParams)).toEqual({
      arch: expect.stringMatching(/^(amd64|arm64)$/),
      platform: process.platform,
      format: 'tar.gz',
      'sdk-name': 'sdk-typescript',
      'sdk-version': expect.stringMatching(/^1\.\d+\.\d+/),
    });
  });

  test('comes from conda-forge when micromamba is present', async () => {
    const { root, bin, requests, obtain } = await setUp();
    script(join(bin, 'micromamba'), `mkdir -p "$5/bin" && cp '${fakeTemporal(root, '1.5.0')}' "$5/bin"`);
    expect((await obtain()).version).toBe('1.5.0');
    expect(requests).toEqual([]);
  });

  test('is not cached when every source fails, and the error says how to install it', async () => {
    const { bin, env, obtain } = await setUp((archive) => archive.subarray(0, 40));
    script(join(bin, 'micromamba'), 'echo offline >&2; exit 1');
    const error = await failureOf(obtain());
    expect(error.message).toMatch(/conda-forge: offline; http:\/\/127\.0\.0\.1:\d+: .*tar/);
    expect(error.remedy).toContain('STINT_TEMPORAL_BIN');
    expect(readdirSync(env.STINT_CACHE)).toEqual(['temporal-lock']);
  });
});

describe('a setting that cannot work', () => {
  test.each([
    ['STINT_IDLE_MINUTES', 'soon', 'bad-setting'],
    ['STINT_DATABASE_URL', 'mysql://127.0.0.1:9/x', 'bad-setting'],
    ['TEMPORAL_ADDRESS', 'http://127.0.0.1:9', 'bad-setting'],
    ['STINT_POSTGRES_BIN', '/no/such/folder', 'postgres-missing'],
    ['STINT_TEMPORAL_BIN', '/no/such/program', 'temporal-missing'],
    ['STINT_HOME', '/dev/null/home', 'home-unusable'],
  ])('%s=%s is a usage error, and shows in an examination', async (name, value, code) => {
    const stack = newStack({ [name]: value });
    const error = await failureOf(stack.ensure());
    expect(error).toMatchObject({ kind: 'usage', code });
    expect(error.message + error.remedy).toContain(name);
    expect((await examineStack(stack.env)).filter(({ state }) => state === 'missing')).toHaveLength(1);
  });
});

test('looking for, examining or stopping an absent stack creates nothing', async () => {
  const cache = join(scratch(), 'cache');
  const stack = newStack({ STINT_CACHE: cache, STINT_TEMPORAL_BIN: '', PATH: '' });
  expect(await findStack(stack.env)).toBeNull();
  expect(await stopStack(stack.env)).toBe(false);
  expect(await examineStack(stack.env)).toContainEqual(
    expect.objectContaining({ name: 'Temporal', state: 'warning' }),
  );
  expect([stack.home, cache].filter(existsSync)).toEqual([]);
});

test('Windows is pointed to WSL', async () => {
  const stack = newStack();
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  const error = await failureOf(stack.ensure()).finally(() => platform.mockRestore());
  expect(error).toMatchObject({ code: 'unsupported-platform', remedy: expect.stringContaining('WSL') });
});

test('a zombie does not count as running, with or without /proc', async () => {
  const parent = spawn('/bin/sh', ['-c', 'sleep 60 & echo $!; exec sleep 61']);
  onTestFinished(() => void parent.kill());
  const pid = Number(String(await once(parent.stdout, 'data')));
  expect(birthByPs(pid)).toMatch(/^\w+$/);
  await eventually(() =>
    String(execFileSync('ps', ['-o', 'args=', '-p', String(parent.pid)])).startsWith('sleep'),
  );
  process.kill(pid, 'SIGKILL');
  await eventually(() => identify(pid) === null);
  expect(process.kill(pid, 0)).toBe(true);
  expect(birthByPs(pid)).toBeNull();
});

test('importing the stack loads no package but env-paths', () => {
  const packagesOf = (url) =>
    [...readFileSync(url, 'utf8').matchAll(/^import .*['"](.+)['"];$/gm)].flatMap(([, name]) =>
      name.startsWith('.') ? packagesOf(new URL(name, url)) : name.startsWith('node:') ? [] : [name],
    );
  expect(new Set(packagesOf(new URL('../../dist/workers/stack/index.js', import.meta.url)))).toEqual(
    new Set(['env-paths']),
  );
});
