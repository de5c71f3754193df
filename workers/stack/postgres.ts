import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { readIfPresent } from '../../activities/os/processes.js';
import { run } from '../../activities/os/programs.js';
import { serviceError } from '../../core/errors.js';
import { type Child, type Context, describeExit, startChild } from './children.js';
import { listIfPresent, moveDurably, writePrivateFile } from './home.js';
import { LOOPBACK, portTaken, requireFree, reservePort } from './ports.js';
import { dataFolderOf, findPostgres } from './postgres-programs.js';
import { until } from './processes.js';
import type { RunOnce } from './restarter.js';
import { serverEnvironment } from './settings.js';
import type { UserSwitch } from './unprivileged.js';
import { findUserSwitch } from './unprivileged.js';
import { endIfHung } from './watchdog.js';

const USER = 'stint';
/** Kept inside the data folder, so that the two are made, moved and backed up together. */
const PASSWORD_FILE = 'stint-password';
/** For letter case and word boundaries only. Sorting is by bytes, which no system upgrade can change. */
const CHARACTER_LOCALES = ['C.UTF-8', 'en_US.UTF-8'];
const OLD_BACKENDS_MS = 30_000;
const TLS_REQUEST = Buffer.from('0000000804d2162f', 'hex');

interface Setup {
  context: Context;
  folder: string;
  /** Null unless Stint runs as root. */
  userSwitch: UserSwitch | null;
  password: string;
  port: number;
}

export async function preparePostgres(context: Context): Promise<{ url: string; runOnce: RunOnce }> {
  const { home, env } = context;
  const { folder } = await findPostgres(home, env);
  const data = dataFolderOf(home);
  const userSwitch = await findUserSwitch([join(folder, 'postgres'), dirname(data)], env);
  const password = existsSync(data) ? readPassword(data) : randomBytes(24).toString('hex');
  const port = await reservePort(context, 'postgres');
  return {
    url: `postgresql://${USER}:${password}@${LOOPBACK}:${port}/postgres?sslmode=disable`,
    runOnce: (up) => runPostgres({ context, folder, userSwitch, password, port }, up),
  };
}

function readPassword(data: string): string {
  const password = readIfPresent(join(data, PASSWORD_FILE))?.trim();
  if (password) return password;
  throw serviceError(
    'postgres-damaged',
    `The database's password file, ${join(data, PASSWORD_FILE)}, is missing.`,
    `Restore it from a backup, or move ${data} away to start with an empty ledger.`,
  );
}

async function runPostgres(setup: Setup, up: (pid: number) => void): Promise<never> {
  const data = dataFolderOf(setup.context.home);
  if (!existsSync(data)) await createData(setup, data);
  await chownForPostgres(setup, data);
  const giveUpAt = performance.now() + OLD_BACKENDS_MS;
  for (;;) {
    await requireFree(setup.port);
    const child = startServer(setup, data);
    await until(() => child.ending !== null || isReady(data, child));
    if (child.ending === null && child.handle.pid) {
      up(child.handle.pid);
      // SIGQUIT is the immediate shutdown, in which Postgres also kills any backend that is stuck.
      await endIfHung('Postgres', child, 'SIGQUIT', (signal) => responds(setup.port, signal));
    } else if (/could not create any TCP\/IP sockets/.test(child.output())) {
      throw portTaken(`Another program has taken port ${setup.port}.`);
    } else if (
      /shared memory block .* is still in use/.test(child.output()) &&
      performance.now() < giveUpAt
    ) {
      // Some backends of a killed server are still running.
      await until(() => setup.context.signal.aborted, 200);
      continue;
    }
    throw new Error(describeExit('Postgres', child));
  }
}

function startServer(setup: Setup, data: string): Child {
  // Every earlier server of this home has ended, but Postgres would take a zombie or a reused pid for one.
  // Its other interlock, the shared memory keyed on the data folder, still refuses a second server.
  rmSync(join(data, 'postmaster.pid'), { force: true });
  const settings = [
    `port=${setup.port}`,
    `listen_addresses=${LOOPBACK}`,
    'unix_socket_directories=',
    // A crashed backend ends the server, so that the supervisor sees the restart and tells the worker.
    'restart_after_crash=off',
    // The default on macOS leaves a commit in the drive's cache, while the output files are flushed past it.
    ...(process.platform === 'darwin' ? ['wal_sync_method=fsync_writethrough'] : []),
  ];
  return start(setup, 'postgres', ['-D', data, ...settings.flatMap((setting) => ['-c', setting])]);
}

/** Asks whether the server has TLS, which it answers with one byte, before any password and with no log line. */
async function responds(port: number, signal: AbortSignal): Promise<boolean> {
  const socket = connect({ host: LOOPBACK, port, signal });
  socket.write(TLS_REQUEST);
  return once(socket, 'data')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.on('error', () => {}).end());
}

function isReady(data: string, child: Child): boolean {
  const lines = readIfPresent(join(data, 'postmaster.pid'))?.split('\n') ?? [];
  return Number(lines[0]) === child.handle.pid && lines[7]?.trim() === 'ready';
}

/** The data folder appears whole or not at all: a crash leaves only a draft, which the next start removes. */
async function createData(setup: Setup, data: string): Promise<void> {
  setup.context.progress('Creating the database');
  const parent = dirname(data);
  for (const entry of listIfPresent(parent).filter((name) => name.startsWith('initdb-draft-'))) {
    rmSync(join(parent, entry), { recursive: true, force: true, maxRetries: 3 });
  }
  const draft = mkdtempSync(join(parent, 'initdb-draft-'));
  writePrivateFile(join(draft, PASSWORD_FILE), setup.password);
  await chownForPostgres(setup, draft);
  for (const locale of CHARACTER_LOCALES) {
    const child = start(setup, 'initdb', [
      `--pgdata=${join(draft, 'data')}`,
      `--username=${USER}`,
      `--pwfile=${join(draft, PASSWORD_FILE)}`,
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      '--locale=C',
      `--lc-ctype=${locale}`,
      '--text-search-config=english',
    ]);
    await child.ended;
    if (child.handle.exitCode === 0) break;
    if (locale === CHARACTER_LOCALES.at(-1) || !/invalid locale/.test(child.output())) {
      throw new Error(describeExit('initdb', child));
    }
  }
  moveDurably(join(draft, PASSWORD_FILE), join(draft, 'data', PASSWORD_FILE));
  moveDurably(join(draft, 'data'), data);
  rmSync(draft, { recursive: true });
}

/** Postgres must own its data, and who it runs as can change, as when a home moves into a container. */
async function chownForPostgres({ userSwitch, context }: Setup, folder: string): Promise<void> {
  if (userSwitch === null || statSync(folder).uid === userSwitch.owner) return;
  // Depth first: the folder's own owner changes last, so an interrupted change is done again.
  const owner = `${userSwitch.owner}:${userSwitch.owner}`;
  await run(
    ['find', folder, '-depth', '-exec', 'chown', '-h', owner, '{}', '+'],
    { PATH: '/usr/bin:/bin' },
    context.signal,
  );
}

function start(
  { context, folder, userSwitch }: Setup,
  program: 'postgres' | 'initdb',
  args: string[],
): Child {
  const command = [...(userSwitch?.prefix ?? []), join(folder, program), ...args];
  return startChild(context, program, command, serverEnvironment(context.env));
}
