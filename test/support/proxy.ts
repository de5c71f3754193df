import { once } from 'node:events';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request,
  STATUS_CODES,
} from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import type { Duplex } from 'node:stream';

export interface Passage {
  method: string;
  /** A whole URL, or `host:port` for a CONNECT. */
  target: string;
  headers: IncomingHttpHeaders;
  /** The status with which the proxy turned it away. */
  refused?: number;
}

/** Names under `.test` exist nowhere else, so reaching one shows that the proxy was used. */
const LOCAL = /^(127\.0\.0\.1|localhost|.+\.test)$/;

/**
 * A forward proxy that connects only to 127.0.0.1, and looks up no name. With `credentials`, which is
 * `user:password`, it wants them.
 */
export async function startProxy({ credentials }: { credentials?: string } = {}) {
  const passages: Passage[] = [];
  const tunnels = new Set<Duplex>();

  function admit({ method = '', url: target = '', headers }: IncomingMessage) {
    const address = method === 'CONNECT' ? `http://${target}` : target;
    const url = URL.canParse(address) ? new URL(address) : undefined;
    let refused = url && LOCAL.test(url.hostname) ? undefined : 403;
    if (credentials && headers['proxy-authorization'] !== `Basic ${btoa(credentials)}`) refused = 407;
    passages.push({ method, target, headers, refused });
    return {
      refused,
      host: '127.0.0.1',
      port: Number(url?.port || 80),
      path: `${url?.pathname}${url?.search}`,
    };
  }

  const server = createServer((incoming, response) => {
    const { refused, ...destination } = admit(incoming);
    if (refused) return void response.writeHead(refused).end();
    const { 'proxy-authorization': _, ...headers } = incoming.headers;
    const onward = request({ ...destination, method: incoming.method, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      reply.on('error', () => response.destroy()).pipe(response);
    });
    onward.on('error', () => (response.headersSent ? response.destroy() : response.writeHead(502).end()));
    response.on('close', () => onward.destroy());
    incoming.pipe(onward);
  });

  server.on('connect', (incoming, client, head) => {
    const { refused, host, port } = admit(incoming);
    const statusLine = (status: number) => `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n\r\n`;
    tunnels.add(client.on('error', () => {}));
    if (refused) return void client.end(statusLine(refused));
    let isOpen = false;
    const onward = connect(port, host, () => {
      isOpen = true;
      client.write(statusLine(200));
      onward.write(head);
      client.pipe(onward).pipe(client);
    });
    onward.on('error', () => (isOpen ? client.destroy() : client.end(statusLine(502))));
    client.on('close', () => onward.destroy());
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://${credentials ? `${credentials}@` : ''}127.0.0.1:${(server.address() as AddressInfo).port}`,
    passages,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      for (const tunnel of tunnels) tunnel.destroy();
      await closed;
    },
  };
}
