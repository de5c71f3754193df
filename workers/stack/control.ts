// The control socket carries one request a connection, and replies as lines of JSON.
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { codeOf, StintError, serviceError } from '../../core/errors.js';
import type { Access } from '../../schema/calls/endpoint.js';
import type { ErrorKind } from '../../schema/jobs/status.js';
import { unusableHome } from './home.js';
import type { ExternalServices } from './settings.js';

export interface StackInfo {
  databaseUrl: string;
  temporalAddress: string;
  /** Null for an external Temporal, unless STINT_TEMPORAL_UI is set. */
  ui: string | null;
  /**
   * Null for an external service, and for a supervisor that STINT_AUTOSTART=off has kept from starting.
   * `findStack` also leaves out a process that is being restarted.
   */
  pids: { supervisor: number | null; postgres: number | null; temporal: number | null; workers: number[] };
}

export interface KeyOffer {
  values: Access[];
  /** False: use these only for endpoints that have none. */
  replace: boolean;
}

export interface EnsureOptions {
  env: NodeJS.ProcessEnv;
  key?: KeyOffer;
  /** Told about slow steps. Never called when the stack is already up. */
  onProgress?: (line: string) => void;
}

export type Request = { type: 'find' } | { type: 'ensure'; named: ExternalServices; key?: KeyOffer };

/** A supervisor that is stopping hangs up with no answer. */
export type Reply =
  | { type: 'waiting' }
  | { type: 'progress'; line: string }
  | { type: 'info'; info: StackInfo }
  | { type: 'error'; kind: ErrorKind; code: string; message: string; remedy: string };

/** Relative to the home, which is the supervisor's working folder. */
export const SOCKET = 'run/control';
const LONGEST_SOCKET_PATH = 100;
const SILENT_SECONDS = 15;
const NOT_LISTENING = ['ENOENT', 'ENOTDIR', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'EAGAIN'];

/** Null when no supervisor is running, or it is stopping. */
export async function sendRequest(
  home: string,
  request: Request,
  onProgress?: (line: string) => void,
): Promise<StackInfo | null> {
  const socket = connectTo(home).setEncoding('utf8');
  // Counted in ticks, so that time in which the machine was suspended does not count.
  let silence = 0;
  const watch = setInterval(() => {
    if (++silence >= SILENT_SECONDS) socket.destroy(unresponsive(home));
  }, 1000);
  socket.write(`${JSON.stringify(request)}\n`);
  try {
    let rest = '';
    for await (const chunk of socket) {
      silence = 0;
      const lines = `${rest}${chunk}`.split('\n');
      rest = lines.pop() ?? '';
      for (const line of lines) {
        const reply = JSON.parse(line) as Reply;
        if (reply.type === 'info') return reply.info;
        if (reply.type === 'error') throw new StintError(reply.kind, reply.code, reply.message, reply.remedy);
        if (reply.type === 'progress') onProgress?.(reply.line);
      }
    }
    return null;
  } catch (error) {
    if (NOT_LISTENING.includes(codeOf(error) ?? '')) return null;
    throw codeOf(error) === 'EACCES' ? unusableHome(home, error) : error;
  } finally {
    clearInterval(watch);
  }
}

/** A socket's path has a short limit, so a long home is reached through a temporary symbolic link. */
function connectTo(home: string): Socket {
  if (Buffer.byteLength(join(home, SOCKET)) <= LONGEST_SOCKET_PATH) return connect(join(home, SOCKET));
  // Not os.tmpdir(), which may be as long as the home.
  const linkFolder = mkdtempSync('/tmp/stint-');
  const remove = (): void => rmSync(linkFolder, { recursive: true, force: true });
  symlinkSync(home, join(linkFolder, 'home'));
  return connect(join(linkFolder, 'home', SOCKET), remove).once('error', remove);
}

export function unresponsive(home: string): StintError {
  return serviceError(
    'supervisor-unresponsive',
    `The supervisor of ${home} is running but does not answer.`,
    `Run \`stint down\`, then try again. Its log is ${join(home, 'logs/supervisor.log')}.`,
  );
}
