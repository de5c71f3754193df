import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { readIfPresent } from '../../activities/os/processes.js';
import { type StintError, serviceError } from '../../core/errors.js';
import type { Context } from './children.js';
import { writePrivateFile } from './home.js';
import { until } from './processes.js';

export const LOOPBACK = '127.0.0.1';
/** The search goes upwards from these, below the range from which systems hand out ports at random. */
const DEFAULT_PORTS = { postgres: 6433, temporal: 7233, ui: 8233 };
const SPAN = 700;

/**
 * Reserves a port until the context is aborted. The home's last port is preferred, so that links keep working.
 * Supervisors reserve a TCP port by binding the UDP port of the same number. So two homes never pick the
 * same one, and no home takes the port of another's server while that restarts.
 * A lock file would not do, because the homes of different users share no folder.
 */
export async function reservePort(
  { home, signal }: Context,
  name: keyof typeof DEFAULT_PORTS,
): Promise<number> {
  const file = join(home, 'run', `${name}.port`);
  const last = Number(readIfPresent(file));
  const range = Array.from({ length: SPAN }, (_, step) => DEFAULT_PORTS[name] + step);
  for (const port of range.includes(last) ? [last, ...range] : range) {
    const reservation = createSocket({ type: 'udp4', signal });
    if ((await succeeds(reservation.bind(port, LOOPBACK), 'listening')) && (await isFree(port))) {
      if (port !== last) writePrivateFile(file, String(port));
      return port;
    }
    signal.throwIfAborted();
    reservation.close();
  }
  throw serviceError(
    'no-port',
    `No port from ${range[0]} to ${range.at(-1)} can be opened on ${LOOPBACK}.`,
    'Free one, or name external services with STINT_DATABASE_URL and TEMPORAL_ADDRESS.',
  );
}

/** Checked before each start, so that another program's answer is never taken for our server's. */
export async function requireFree(port: number): Promise<void> {
  if (!(await until(() => isFree(port), 500))) throw portTaken(`Another program has taken port ${port}.`);
}

export function portTaken(message: string): StintError {
  return serviceError(
    'port-taken',
    message,
    'Run `stint down` and try again: the stack then picks other ports.',
  );
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer((socket) => socket.destroy()).listen(port, LOOPBACK);
  if (!(await succeeds(server, 'listening'))) return false;
  await once(server.close(), 'close');
  if (process.platform === 'linux') return true;
  // BSD lets a loopback listener shadow one on every address.
  const probe = connect(port, LOOPBACK);
  const answered = await succeeds(probe, 'connect');
  probe.destroy();
  return !answered;
}

function succeeds(emitter: NodeJS.EventEmitter, event: string): Promise<boolean> {
  return once(emitter, event).then(
    () => true,
    () => false,
  );
}
