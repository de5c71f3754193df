import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../../activities/os/processes.js';
import { run } from '../../activities/os/programs.js';
import { type Context, describeExit, startChild } from './children.js';
import { writePrivateFile } from './home.js';
import { LOOPBACK, portTaken, requireFree, reservePort } from './ports.js';
import { until } from './processes.js';
import type { RunOnce } from './restarter.js';
import { serverEnvironment } from './settings.js';
import { obtainTemporal, serverVersionOf } from './temporal-program.js';
import { endIfHung } from './watchdog.js';

/** Relative to the home: Temporal puts the path in a URL unescaped, so a `#` or `?` would cut it short. */
const DATABASE = 'temporal/history.db';
/**
 * Holds the version of the server that made the history, since another may not open it. It is written once that
 * server has been ready: Temporal cannot finish a schema that a crash interrupted.
 */
const VERSION_FILE = 'temporal/set-up';
const RETENTION = `${30 * 24}h`;

export async function prepareTemporal(
  context: Context,
): Promise<{ address: string; ui: string; runOnce: RunOnce }> {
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
    // A power cut can then lose the last events, which the ledger makes good, but cannot damage the file.
    '--sqlite-pragma=journal_mode=WAL',
    '--sqlite-pragma=synchronous=NORMAL',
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

  async function runOnce(up: (pid: number) => void): Promise<never> {
    await requireFree(port);
    await requireFree(uiPort);
    // The program can be replaced while the supervisor runs.
    const version = await serverVersionOf(path, context.env);
    const historyVersion = existsSync(join(home, DATABASE)) ? readIfPresent(join(home, VERSION_FILE)) : null;
    // 0.1.0 left the file empty. Its history is tried all the same, since only that says which schedules are paused.
    const isNew = historyVersion !== version && historyVersion !== '';
    if (isNew && historyVersion !== null)
      context.progress(`Temporal was ${historyVersion} and is now ${version}, so its history starts afresh`);
    if (isNew) {
      for (const file of [
        VERSION_FILE,
        ...['', '-journal', '-wal', '-shm'].map((suffix) => DATABASE + suffix),
      ]) {
        rmSync(join(home, file), { force: true });
      }
    }
    const child = startChild(context, 'temporal', server, env);
    await until(async () => child.ending !== null || (await responds(ui, AbortSignal.timeout(2000))));
    if (child.ending === null && child.handle.pid) {
      try {
        if (isNew) await run(retain, env);
        if (historyVersion !== version) writePrivateFile(join(home, VERSION_FILE), version);
      } catch (error) {
        child.handle.kill('SIGKILL');
        await child.ended;
        throw error;
      }
      up(child.handle.pid);
      await endIfHung('Temporal', child, 'SIGKILL', (signal) => responds(ui, signal));
    } else if (/address already in use/.test(child.output())) {
      throw portTaken(describeExit('Temporal', child));
    } else if (historyVersion === '' && !context.signal.aborted) {
      rmSync(join(home, VERSION_FILE));
    }
    throw new Error(describeExit('Temporal', child));
  }
  return { address, ui, runOnce };
}

/** The UI passes this on to the server, so one answer shows that both are up and the namespace exists. */
async function responds(ui: string, signal: AbortSignal): Promise<boolean> {
  try {
    const response = await fetch(`${ui}/api/v1/namespaces/default`, { signal });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}
