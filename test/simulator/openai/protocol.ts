/** Chat Completions, in any dialect. */
import type { Batches } from '../batches.js';
import { bearerOf, checkKey } from '../caller.js';
import { errors, notFound, Rejection } from '../errors.js';
import type { Exchange, Protocol, Reading } from '../protocol.js';
import { parseJson } from '../request.js';
import type { State } from '../state.js';
import { send } from '../wire.js';
import { CHAT_PATH } from './batch-input.js';
import { serveBatches } from './batch-routes.js';
import { brokenStreamOf, completionOf, streamOf } from './completion.js';
import { DIALECTS, type Dialect, type DialectName } from './dialects.js';
import { errorIn } from './errors.js';
import { serveFiles } from './files.js';
import { admit, oneBucket, rateHeaders } from './limits.js';
import { anyModel, CHAT_MODELS, knownModel, modelNotFound } from './models.js';
import { parseChat } from './request.js';
import { toMessages } from './translate.js';
import { acceptChat, checkChat } from './validate.js';

function read(body: string, dialect: Dialect): Reading {
  const chat = parseChat(parseJson(body), dialect);
  const model = (dialect.isOpenAi && knownModel(chat.model)) || anyModel(chat.model, dialect.contextWindow);
  const limit =
    (dialect.onlyMaxTokens ? undefined : chat.max_completion_tokens) ?? chat.max_tokens ?? undefined;
  const request = toMessages(chat, model, limit);
  return {
    request,
    accept({ contextWindow = model.contextWindow }) {
      checkChat(chat, dialect);
      return acceptChat(request, { ...model, contextWindow }, dialect, limit);
    },
    admit: (allowance, { prompt }) => admit(allowance, model.id, prompt.tokens + (limit ?? 0)),
    json: (message) => JSON.stringify(completionOf(message, dialect)),
    stream: (message) => streamOf(message, dialect, chat.stream_options?.include_usage ?? false),
    brokenStream: (message, error) => brokenStreamOf(message, dialect, error),
  };
}

function models(id: string, { isOpenAi }: Dialect): object {
  const ids = isOpenAi ? CHAT_MODELS.flatMap((model) => [model.id, model.snapshot]) : [id || 'local'];
  const data = ids.map((each) => ({ id: each, object: 'model', created: 1_767_225_600, owned_by: 'system' }));
  return id ? (data.find((model) => model.id === id) ?? modelNotFound(id)) : { object: 'list', data };
}

function serve(state: State, batches: Batches, exchange: Exchange, dialect: Dialect): Promise<void> | void {
  const { method, url, response } = exchange;
  const [, resource, id = '', action] = /^\/v1\/(\w+)(?:\/([^/]+))?(?:\/(\w+))?$/.exec(url.pathname) ?? [];
  const route = `${method} ${id ? (action ?? 'one') : 'all'}`;
  if (resource === 'models' && method === 'GET') return send(response, JSON.stringify(models(id, dialect)));
  if (dialect.isOpenAi && resource === 'files') return serveFiles(state, exchange, route, id);
  if (dialect.isOpenAi && resource === 'batches') return serveBatches(state, batches, exchange, route, id);
  if (dialect.noRoute) throw new Rejection(dialect.noRoute);
  if (dialect.isOpenAi && !url.pathname.startsWith('/v1/'))
    throw new Rejection(errors.page(404, '<html><body><h1>404 Not Found</h1></body></html>'));
  notFound(`Invalid URL (${method} ${url.pathname})`);
}

export function openai(name: DialectName = 'openai'): Protocol {
  const dialect = DIALECTS[name];
  return {
    name: 'openai',
    requestIdHeader: 'x-request-id',
    isCall: (path) => path === CHAT_PATH || (name === 'llamacpp' && path === '/chat/completions'),
    keyOf: bearerOf,
    authenticate({ options }, { key }) {
      if (name === 'llamacpp' && options.loading) throw new Rejection(errors.overloaded());
      if (dialect.key !== 'ignored') checkKey(key, options, dialect.key === 'optional');
    },
    read: (body) => read(body, dialect),
    serve: (state, batches, exchange) => serve(state, batches, exchange, dialect),
    error: (error) => errorIn(dialect, error),
    lateError: (error) => (dialect.isRouter ? { ...errorIn(dialect, error), status: 200 } : error),
    limits: oneBucket,
    rateHeaders: dialect.isOpenAi ? rateHeaders : undefined,
  };
}
