import type { IncomingMessage, ServerResponse } from 'node:http';
import { BATCHES_PATH } from './anthropic/batch-routes.js';
import { anthropic } from './anthropic/protocol.js';
import type { Batches } from './batches.js';
import { bedrock, serveAwsCredentials } from './bedrock/protocol.js';
import { type Caller, callerOf } from './caller.js';
import { errors, notFound, Rejection } from './errors.js';
import { admitCaller } from './gateway.js';
import { serveMessage } from './message-route.js';
import { openai } from './openai/protocol.js';
import { type Protocol, worded } from './protocol.js';
import type { State } from './state.js';
import { statsOf } from './stats.js';
import { serveGoogleToken, vertex } from './vertex/protocol.js';
import { checkBody, readBody, send, sendFault } from './wire.js';

const MEGABYTE = 1_000_000;
let requestCount = 0;

/** Where the path does not tell, as with `/v1/models` or a wrong one, Anthropic's headers do. */
function protocolOf({ url = '', headers }: IncomingMessage, { options }: State): Protocol {
  if (url.startsWith('/anthropic/') || headers.authorization?.startsWith('AWS4-')) return bedrock;
  if (url.includes('/publishers/anthropic/')) return vertex;
  if (url.includes('/chat/completions')) return openai(options.dialect);
  const isAnthropic = url.includes('/messages') || 'anthropic-version' in headers || 'x-api-key' in headers;
  return isAnthropic ? anthropic : openai(options.dialect);
}

function maxBytes(protocol: Protocol, path: string): number {
  if (protocol === vertex) return 30 * MEGABYTE;
  if (path === '/v1/files') return 200 * MEGABYTE;
  return (path.startsWith(BATCHES_PATH) ? 256 : 128) * MEGABYTE;
}

async function dispatch(
  state: State,
  batches: Batches,
  caller: Caller,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { method, protocol } = caller;
  const [path = ''] = caller.path.split('?');
  const body = await readBody(request, maxBytes(protocol, path));
  if (method === 'POST' && protocol.isCall(path)) return serveMessage(state, caller, body, response);
  if (method === 'GET' && path === '/_stats') return send(response, JSON.stringify(statsOf(state.log)));
  if (method === 'POST' && path === '/_reset') {
    state.reset();
    return send(response, '{}');
  }

  const fault = await state.options.intercept?.({ method, path });
  if (fault) return sendFault(response, worded(protocol, fault));
  const url = new URL(`http://${request.headers.host}${caller.path}`);
  const exchange = { method, url, caller, body: body.text, response };
  if (method === 'POST' && path === '/_google/token') return serveGoogleToken(state, exchange);
  if (method === 'GET' && path === '/_aws/credentials') return serveAwsCredentials(state, exchange);
  if (state.options.compatible) notFound('Not found');
  admitCaller(state, caller, body.text);
  checkBody(body);
  return protocol.serve(state, batches, exchange);
}

export function route(
  state: State,
  batches: Batches,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const protocol = protocolOf(request, state);
  response.setHeader(protocol.requestIdHeader, `req_${++requestCount}`);
  const caller = callerOf(request, protocol, state.tokens);
  dispatch(state, batches, caller, request, response).catch((error: unknown) => {
    if (error instanceof Rejection) return sendFault(response, worded(protocol, error.reply));
    state.exceptions.push(error);
    sendFault(
      response,
      response.headersSent
        ? { kind: 'drop' }
        : protocol.error(errors.server({ message: `Simulator: ${error}` })),
    );
  });
}
