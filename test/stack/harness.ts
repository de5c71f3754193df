import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { onTestFinished, vi } from 'vitest';
import { ensureStackWith } from '../../workers/stack/ensure.js';
import { stopStack } from '../../workers/stack/index.js';
import { identify } from '../../workers/stack/processes.js';

export const STAND_IN = fileURLToPath(new URL('fixtures/worker.js', import.meta.url));
export const isRoot = process.getuid?.() === 0;

/** A private folder, as `mktemp -d` makes, that goes when the test ends. */
export function scratch(onEnd = onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'stint-stack-'));
  onEnd(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A home of its own, with the stand-in as its worker. */
export function newStack(settings = {}, { name = 'home', onEnd = onTestFinished } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'stint-stack-'));
  const home = join(folder, name);
  const env = { ...process.env, STINT_HOME: home, STAND_IN: folder, ...settings };
  const untell = (what) => rmSync(join(folder, what), { force: true });
  onEnd(async () => {
    untell('slow-drain');
    await stopStack(env);
    rmSync(folder, { recursive: true, force: true });
  });
  return {
    folder,
    home,
    env,
    ensure: (options = {}) => ensureStackWith(STAND_IN, { ...options, env: { ...env, ...options.env } }),
    tell: (what) => writeFileSync(join(folder, what), ''),
    untell,
    events(type) {
      const file = join(folder, 'events');
      const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
      return lines.map((line) => JSON.parse(line)).filter((event) => event.type === type);
    },
  };
}

export const isRunning = (pid) => identify(pid) !== null;
export const pidsOf = ({ pids }) =>
  [pids.supervisor, pids.postgres, pids.temporal, ...pids.workers].filter(Boolean);
export const portOf = (address) => Number(/:(\d+)(\/|$)/.exec(address)[1]);
export const eventually = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 20 });
export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error) => error,
  );

export async function kill(...pids) {
  for (const pid of pids) process.kill(pid, 'SIGKILL');
  await eventually(() => !pids.some(isRunning));
}

export async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** Holds a loopback port, or a free one for 0. Null if something else already holds it. */
export async function occupy(port) {
  const server = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1');
  onTestFinished(() => void server.close());
  return once(server, 'listening').then(
    () => server,
    () => null,
  );
}

export function script(path, body) {
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}
