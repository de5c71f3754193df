import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, obituary, startChild } from './children.js';
import { endIfHung } from './hangs.js';
import { readIfPresent, writePrivately } from './home.js';
import type { Life } from './keeper.js';
import { LOOPBACK, portTaken, requireFree, reservePort } from './ports.js';
import { until } from './processes.js';
import { run } from './programs.js';
import { serverEnvironment } from './settings.js';
import { obtainTemporal, serverVersionOf } from './temporal-program.js';

/** Relative to the home: Temporal puts the path in a URL unescaped, so a `#` or `?` would cut it short. */
const DATABASE = 'temporal/history.db';
/**
 * Holds the version of the server that made the history, since another may not open it. It is written once that
 * server has been ready: Temporal cannot finish a schema that a crash interrupted.
 */
const SET_UP = 'temporal/set-up';
const RETENTION = `${30 * 24}h`;

export async function prepareTemporal(
  context: Context,
): Promise<{ address: string; ui: string; life: Life }> {
  const { home } = context;
  const { path } = await obtainTemporal(context);
  const port = await reservePort(context, 'temporal');
  const uiPort = await reservePort(context, 'ui');
  const address = `${LOOPBACK}:${port}`;
  const ui = `http://${LOOPBACK}:${uiPort}`;
  // With this HOME the user's own Temporal profiles are not read.
  const env = { ...serverEnvironment(context.env), HOME: join(home, 'temporal') };
  const server = [
    path,
    'server',
    'start-dev',
    `--ip=${LOOPBACK}`,
    `--port=${port}`,
    `--ui-port=${uiPort}`,
    `--db-filename=${DATABASE}`,
    // At the default of 20, each task of a workflow that takes one step at a time waits 50 ms to be seen.
    '--dynamic-config-value=history.transferProcessorMaxPollRPS=1000',
  ];
  const retain = [
    path,
    'operator',
    'namespace',
    'update',
    `--address=${address}`,
    '--namespace=default',
    `--retention=${RETENTION}`,
  ];

  async function life(up: (pid: number) => void): Promise<never> {
    await requireFree(port);
    await requireFree(uiPort);
    // The program can be replaced while the supervisor runs.
    const version = await serverVersionOf(path, context.env);
    const maker = existsSync(join(home, DATABASE)) ? readIfPresent(join(home, SET_UP)) : null;
    // A history whose maker was not recorded is tried, since only it knows which schedules were paused.
    const isNew = maker !== version && maker !== '';
    if (isNew && maker !== null)
      context.progress(`Temporal was ${maker} and is now ${version}, so its history starts afresh`);
    if (isNew) {
      for (const file of [SET_UP, ...['', '-journal', '-wal', '-shm'].map((suffix) => DATABASE + suffix)]) {
        rmSync(join(home, file), { force: true });
      }
    }
    const child = startChild(context, 'temporal', server, env);
    await until(async () => child.ending !== null || (await answers(ui, AbortSignal.timeout(2000))));
    if (child.ending === null && child.handle.pid) {
      try {
        if (isNew) await run(retain, env);
        if (maker !== version) writePrivately(join(home, SET_UP), version);
      } catch (error) {
        child.handle.kill('SIGKILL');
        await child.ended;
        throw error;
      }
      up(child.handle.pid);
      await endIfHung('Temporal', child, 'SIGKILL', (signal) => answers(ui, signal));
    } else if (/address already in use/.test(child.output())) {
      throw portTaken(obituary('Temporal', child));
    } else if (maker === '' && !context.signal.aborted) {
      rmSync(join(home, SET_UP));
    }
    throw new Error(obituary('Temporal', child));
  }
  return { address, ui, life };
}

/** The UI passes this on to the server, so one answer shows that both are up and the namespace exists. */
async function answers(ui: string, signal: AbortSignal): Promise<boolean> {
  try {
    const response = await fetch(`${ui}/api/v1/namespaces/default`, { signal });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}
