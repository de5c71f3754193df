import { bearerOf, type Caller, checkKey, checkVersion } from '../caller.js';
import { errorBody, notFound } from '../errors.js';
import { findModel } from '../models.js';
import type { Exchange, Protocol, Reading } from '../protocol.js';
import {
  type MessagesRequest,
  messagesShape,
  type PromptRequest,
  parseBody,
  promptShape,
} from '../request.js';
import type { State } from '../state.js';
import { accept, checkPrompt } from '../validate.js';
import { send } from '../wire.js';
import { BATCHES_PATH, serveBatches } from './batch-routes.js';
import { event, eventsOf, openingEventsOf } from './events.js';
import { listModels, retrieveModel } from './model-routes.js';

export function readMessages(request: MessagesRequest, caller: Caller): Reading {
  return {
    request,
    accept: (options) => accept(request, caller, options),
    json: (message) => JSON.stringify(message),
    stream: (message) => eventsOf(message).join(''),
    brokenStream: (message, error) =>
      openingEventsOf(message).join('') + (error ? event('error', errorBody(error, null)) : ''),
  };
}

export function countTokens(request: PromptRequest, caller: Caller): object {
  return { input_tokens: checkPrompt(request, findModel(request.model), caller).tokens };
}

function lookUp({ options }: State, { method, url, body, caller }: Exchange): object {
  const route = `${method} ${url.pathname}`;
  if (route === 'GET /v1/models') return listModels(url.searchParams, options.contextWindow);
  const model = /^GET \/v1\/models\/([^/]+)$/.exec(route)?.[1];
  if (model) return retrieveModel(model, options.contextWindow);
  if (route !== 'POST /v1/messages/count_tokens') notFound('Not found');
  return countTokens(parseBody(promptShape, body), caller);
}

export const anthropic: Protocol = {
  name: 'anthropic',
  requestIdHeader: 'request-id',
  isCall: (path) => path === '/v1/messages',
  keyOf: (headers) => String(headers['x-api-key'] ?? bearerOf(headers)),
  authenticate({ options }, { key, version }) {
    checkKey(key, options, options.compatible);
    if (!options.compatible) checkVersion(version);
  },
  read: (body, caller) => readMessages(parseBody(messagesShape, body), caller),
  serve: (state, batches, exchange) =>
    `${exchange.url.pathname}/`.startsWith(`${BATCHES_PATH}/`)
      ? serveBatches(state, batches, exchange)
      : send(exchange.response, JSON.stringify(lookUp(state, exchange))),
  error: (error) => error,
  rateHeaders: (allowance) => allowance.headers(),
};
