import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, usageError } from '../../core/errors.js';

export interface ListenAddress {
  host: string;
  /** 0 takes any free one. */
  port: number;
}

export interface Monitored {
  /** In Prometheus's text format. */
  metrics(): Promise<string>;
  /** Why the worker can take no work, or null. It names no address, since anyone may ask. */
  whyNotReady(): Promise<string | null>;
}

interface Monitor {
  /** Of the metrics. */
  url: string;
  watch(worker: Monitored): void;
}

type Answer = [status: number, body: string];

async function answer(path: string | undefined, worker: Monitored | undefined): Promise<Answer> {
  if (path === '/healthz') return [200, 'ok\n'];
  if (path !== '/readyz' && path !== '/metrics') return [404, 'Try /metrics, /healthz or /readyz.\n'];
  if (worker === undefined) return [503, 'starting\n'];
  if (path === '/metrics') return [200, await worker.metrics()];
  const whyNotReady = await worker.whyNotReady();
  return whyNotReady === null ? [200, 'ready\n'] : [503, `${whyNotReady}\n`];
}

/** Listens for as long as the process lives, and does not keep it alive. */
export async function startMonitor({ host, port }: ListenAddress): Promise<Monitor> {
  let watched: Monitored | undefined;
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request.url?.split('?')[0], watched).catch(
      (): Answer => [500, 'failed\n'],
    );
    response.writeHead(status, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(body);
  });
  server.on('connection', (socket) => socket.unref());
  try {
    await once(server.listen(port, host).unref(), 'listening');
  } catch (error) {
    throw usageError(
      'metrics-address',
      `Cannot serve metrics: ${messageOf(error)}.`,
      'Give --metrics a free port, on an address of this machine.',
      error,
    );
  }
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${bound}/metrics`,
    watch(worker) {
      watched = worker;
    },
  };
}
