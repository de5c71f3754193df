import type { IncomingMessage, ServerResponse } from 'node:http';
import { BATCHES_PATH, type Exchange, serveBatches } from './batch-routes.js';
import type { Batches } from './batches.js';
import { callerOf, checkCaller } from './caller.js';
import { errors, notFound, Rejection } from './errors.js';
import { serveMessage } from './message-route.js';
import { listModels, retrieveModel } from './model-routes.js';
import { findModel } from './models.js';
import { parseBody, promptShape } from './request.js';
import type { State } from './state.js';
import { statsOf } from './stats.js';
import { checkPrompt } from './validate.js';
import { checkBody, readBody, send, sendFault } from './wire.js';

const MEGABYTE = 1_000_000;

function lookUp({ options }: State, { method, url, body, caller }: Exchange): object {
  const route = `${method} ${url.pathname}`;
  if (route === 'GET /v1/models') return listModels(url.searchParams, options.contextWindow);
  const model = /^GET \/v1\/models\/([^/]+)$/.exec(route)?.[1];
  if (model) return retrieveModel(model, options.contextWindow);
  if (route !== 'POST /v1/messages/count_tokens') notFound('Not found');
  const request = parseBody(promptShape, body);
  return { input_tokens: checkPrompt(request, findModel(request.model), caller).tokens };
}

async function dispatch(
  state: State,
  batches: Batches,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { method = '', url: target = '' } = request;
  const [path = ''] = target.split('?');
  const isBatch = path === BATCHES_PATH || path.startsWith(`${BATCHES_PATH}/`);
  const body = await readBody(request, (isBatch ? 256 : 128) * MEGABYTE);
  const caller = callerOf(request.headers);
  if (method === 'POST' && path === '/v1/messages') return serveMessage(state, caller, body, response);
  if (method === 'GET' && path === '/_stats') return send(response, JSON.stringify(statsOf(state.log)));
  if (method === 'POST' && path === '/_reset') {
    state.reset();
    return send(response, '{}');
  }

  const fault = await state.options.intercept?.({ method, path });
  if (fault) return sendFault(response, fault);
  if (state.options.compatible) notFound('Not found');
  checkCaller(caller, state.options);
  checkBody(body);
  const url = new URL(target, `http://${request.headers.host}`);
  const exchange = { method, url, caller, body: body.text, response };
  return isBatch
    ? serveBatches(state, batches, exchange)
    : send(response, JSON.stringify(lookUp(state, exchange)));
}

export function route(
  state: State,
  batches: Batches,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  dispatch(state, batches, request, response).catch((error: unknown) => {
    if (error instanceof Rejection) return sendFault(response, error.reply);
    state.exceptions.push(error);
    sendFault(
      response,
      response.headersSent ? { kind: 'drop' } : errors.server({ message: `Simulator: ${error}` }),
    );
  });
}
