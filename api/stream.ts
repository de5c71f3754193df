import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { unavailable } from './errors.js';
import type { Call, Service } from './service.js';

const KEEP_ALIVE_EVERY = 15_000;

interface Stream {
  type: string;
  /** It is asked for more only as the caller takes it, and must end when the signal is aborted. */
  chunks(signal: AbortSignal): AsyncIterable<string | Buffer>;
  /** Sent now and then, so that a proxy does not take a quiet stream for a dead one. */
  keepAlive?: string;
  /** The last words of a stream that fails. With none the connection is cut, so that the body is not taken for whole. */
  farewell?(error: unknown): string;
}

/** For the OpenAPI document. Its type hides the content, which Hono would take for a promise of `c.json`. */
export function streamed(description: string, ...types: string[]): { description: string } {
  const response = { description, content: Object.fromEntries(types.map((type) => [type, {}])) };
  return response;
}

/** Resolves when the stream has ended, the caller has left or the server is stopping. */
export async function stream(c: Call, { stopping }: Service, source: Stream): Promise<Response> {
  const headers = { 'Content-Type': source.type, 'Cache-Control': 'no-store', 'X-Accel-Buffering': 'no' };
  if (c.req.method === 'HEAD') return c.body(null, 200, headers);
  const response: ServerResponse = c.env.outgoing;
  const over = new AbortController();
  const stop = (): void => over.abort(unavailable('The server is stopping. The job goes on.'));
  response.once('close', stop);
  stopping.addEventListener('abort', stop);
  if (stopping.aborted || response.destroyed) stop();
  const { keepAlive } = source;
  const beat = keepAlive && setInterval(() => response.write(keepAlive), KEEP_ALIVE_EVERY);

  response.writeHead(200, headers).flushHeaders();
  try {
    for await (const chunk of source.chunks(over.signal)) {
      if (!response.write(chunk)) await once(response, 'drain', { signal: over.signal });
    }
    response.end();
  } catch (thrown) {
    if (!over.signal.aborted && thrown instanceof Error) c.error = thrown;
    if (source.farewell) response.end(source.farewell(over.signal.reason ?? thrown));
    // What has been written is sent first.
    else response.socket?.destroySoon();
  } finally {
    clearInterval(beat);
    stopping.removeEventListener('abort', stop);
  }
  return RESPONSE_ALREADY_SENT;
}
