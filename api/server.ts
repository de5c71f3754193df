import { once, setMaxListeners } from 'node:events';
import {
  createServer,
  type IncomingMessage,
  type Server,
  type ServerResponse,
  STATUS_CODES,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import { codeOf, messageOf, type StintError, usageError } from '../core/errors.js';
import { createApp } from './app.js';
import { badRequest, explain } from './errors.js';
import { LIMITS } from './limits.js';
import type { Service } from './service.js';
import { sweepUploads } from './upload.js';

const SWEEP_EVERY = 3_600_000;

interface Address {
  listen: string;
  /** 0 for any that is free. */
  port: number;
}

interface RunningServer {
  url: string;
  /** Ends the streams, lets other requests finish, and then cuts off any that have not. */
  close(): Promise<void>;
}

export async function startServer(
  given: Omit<Service, 'stopping'>,
  address: Address,
): Promise<RunningServer> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const app = createApp({ ...given, stopping: stopping.signal });
  const listener = getRequestListener(app.fetch, {
    overrideGlobalObjects: false,
    autoCleanupIncoming: false,
    errorHandler: () => Response.json(explain(malformed(undefined)).body, { status: 400 }),
  });
  // A keep-alive longer than a proxy's usual minute, so that the proxy is the one to hang up.
  const server = createServer({ requestTimeout: LIMITS.arrival, keepAliveTimeout: 65_000 }, listener);
  server.on('clientError', refuseConnection).on('request', linger);
  const sweep = (): Promise<void> =>
    sweepUploads(given.out).catch((error: unknown) =>
      given.log.warn({ error: messageOf(error) }, 'an abandoned upload was not removed'),
    );
  await sweep();
  const url = await listen(server, address);
  const sweeping = setInterval(sweep, SWEEP_EVERY);

  async function close(): Promise<void> {
    stopping.abort();
    clearInterval(sweeping);
    const closed = once(server.close(), 'close');
    const idle = setInterval(() => server.closeIdleConnections(), 50);
    const cut = setTimeout(() => server.closeAllConnections(), LIMITS.drain);
    await closed;
    clearInterval(idle);
    clearTimeout(cut);
  }
  return { url, close };
}

async function listen(server: Server, { listen: host, port }: Address): Promise<string> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    if (codeOf(error) === 'EADDRINUSE')
      throw usageError(
        'port-taken',
        `Port ${port} of ${host} is in use.`,
        'Stop what has it, or name another with --port.',
      );
    const message = `Cannot listen on port ${port} of ${host}: ${messageOf(error)}`;
    throw usageError('cannot-listen', message, 'Check --listen and --port.', error);
  }
  const bound = server.address() as AddressInfo;
  return `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`;
}

/** Many clients read no reply until they have sent everything, so the rest of a refused body is thrown away. */
function linger(request: IncomingMessage, response: ServerResponse): void {
  response.once('finish', () => {
    if (request.readableEnded) return;
    const cut = setTimeout(() => request.complete || request.destroy(), LIMITS.linger).unref();
    request.once('close', () => clearTimeout(cut)).resume();
  });
}

function malformed(error: unknown): StintError {
  if (codeOf(error) === 'HPE_HEADER_OVERFLOW')
    return usageError('headers-too-large', 'The URL and headers are over 16 KB.', 'Shorten them.');
  if (codeOf(error) === 'ERR_HTTP_REQUEST_TIMEOUT')
    return usageError(
      'too-slow',
      'The request took too long to arrive.',
      'Send it again, or in smaller parts.',
    );
  return badRequest(
    'The request is not valid HTTP/1.1.',
    'Check its URL and headers. The server does not speak TLS.',
  );
}

/** What Node refuses before any route sees it is refused in the same form. */
function refuseConnection(error: Error, socket: Duplex): void {
  if (!socket.writable) {
    socket.destroy();
    return;
  }
  const { status, body } = explain(malformed(error));
  const text = JSON.stringify(body);
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    'Content-Type: application/json',
    `Content-Length: ${Buffer.byteLength(text)}`,
    'Connection: close',
  ];
  socket.end(`${head.join('\r\n')}\r\n\r\n${text}`, () => socket.destroy());
}
