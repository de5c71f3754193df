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
import { startTimeByPs } from '../../activities/os/processes.js';
import { sha256 } from '../../core/hash.js';
import { diagnoseStack, findStack, stopStack } from '../../workers/stack/index.js';
import { findPostgres } from '../../workers/stack/postgres-programs.js';
import { identify } from '../../workers/stack/processes.js';
import { findTemporal, obtainTemporal } from '../../workers/stack/temporal-program.js';
import { PLATFORM, RELEASE } from '../../workers/stack/temporal-release.js';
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
  async function setUp(serve = (archive, _tries) => archive) {
    const root = scratch();
    const bin = folderIn(root, 'bin');
    for (const tool of ['tar', 'gzip', 'mkdir', 'cp']) symlinkSync(which.sync(tool), join(bin, tool));
    const program = fakeTemporal(folderIn(root, 'release'), '1.1.0');
    const archive = execFileSync('tar', ['-czf', '-', '-C', join(root, 'release'), 'temporal']);
    const requests = [];
    const server = createServer((request, response) => {
      response.end(serve(archive, requests.push(request.url)));
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const release = {
      version: RELEASE.version,
      site: `http://127.0.0.1:${server.address().port}`,
      archives: { [PLATFORM]: sha256(archive).toString('hex') },
      conda: { [PLATFORM]: { build: 'b_0', sha256: sha256(readFileSync(program)).toString('hex') } },
    };
    const env = { PATH: bin, STINT_CACHE: join(root, 'cache') };
    const obtain = () =>
      obtainTemporal({ env, signal: new AbortController().signal, progress() {} }, release);
    /** A micromamba that installs this program, when asked for the pinned build. */
    const offerConda = (path) =>
      script(
        join(bin, 'micromamba'),
        `[ "$9" = temporalio-cli=${RELEASE.version}=b_0 ] && mkdir -p "$5/bin" && cp '${path}' "$5/bin/temporal"`,
      );
    return { root, bin, env, requests, obtain, program, offerConda };
  }

  test('is taken from the setting, then the cache, then PATH', async () => {
    const { root, bin, env } = await setUp();
    expect(await findTemporal(env)).toBeNull();
    // What an earlier release fetched was never verified.
    fakeTemporal(folderIn(root, 'cache'), '1.0.0');
    fakeTemporal(bin, '1.2.0');
    expect((await findTemporal(env)).version).toBe('1.2.0');
    fakeTemporal(folderIn(root, `cache/temporal-${RELEASE.version}`), '1.3.0');
    expect((await findTemporal(env)).version).toBe('1.3.0');
    expect((await findTemporal({ ...env, STINT_TEMPORAL_BIN: fakeTemporal(root, '1.4.0') })).version).toBe(
      '1.4.0',
    );
  });

  test('is downloaded once when several homes need it together, and again if it arrives damaged', async () => {
    const { env, requests, obtain } = await setUp((archive, tries) => archive.subarray(tries === 1 ? 40 : 0));
    const { version } = RELEASE;
    const program = { path: join(env.STINT_CACHE, `temporal-${version}/temporal`), version: '1.1.0' };
    expect(await Promise.all([obtain(), obtain(), obtain()])).toEqual([program, program, program]);
    expect(requests).toEqual(Array(2).fill(`/v${version}/temporal_cli_${version}_${PLATFORM}.tar.gz`));
  });

  test('comes from conda-forge when micromamba is present', async () => {
    const { requests, obtain, program, offerConda } = await setUp();
    offerConda(program);
    expect((await obtain()).version).toBe('1.1.0');
    expect(requests).toEqual([]);
  });

  test('is neither run nor cached unless it has the pinned hash, and the error says how to install it', async () => {
    const { root, env, requests, obtain, offerConda } = await setUp((archive) =>
      Buffer.concat([archive, archive]),
    );
    offerConda(script(join(root, 'impostor'), `: > '${root}/ran'`));
    const error = await failureOf(obtain());
    expect(error.message).toMatch(
      /conda-forge: .*not the pinned.*; http:\/\/127\.0\.0\.1:\d+: .*not the pinned/,
    );
    expect(error.remedy).toContain('STINT_TEMPORAL_BIN');
    expect([requests.length, existsSync(join(root, 'ran'))]).toEqual([3, false]);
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
  ])('%s=%s is a usage error, and shows in `stint doctor`', async (name, value, code) => {
    const stack = newStack({ [name]: value });
    const error = await failureOf(stack.ensure());
    expect(error).toMatchObject({ kind: 'usage', code });
    expect(error.message + error.remedy).toContain(name);
    expect((await diagnoseStack(stack.env)).filter(({ state }) => state === 'missing')).toHaveLength(1);
  });
});

test('looking for, examining or stopping an absent stack creates nothing', async () => {
  const cache = join(scratch(), 'cache');
  const stack = newStack({ STINT_CACHE: cache, STINT_TEMPORAL_BIN: '', PATH: '' });
  expect(await findStack(stack.env)).toBeNull();
  expect(await stopStack(stack.env)).toBe(false);
  expect(await diagnoseStack(stack.env)).toContainEqual(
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
  expect(startTimeByPs(pid)).toMatch(/^[\w:]+$/);
  await eventually(() =>
    String(execFileSync('ps', ['-o', 'args=', '-p', String(parent.pid)])).startsWith('sleep'),
  );
  process.kill(pid, 'SIGKILL');
  await eventually(() => identify(pid) === null);
  expect(process.kill(pid, 0)).toBe(true);
  expect(startTimeByPs(pid)).toBeNull();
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
