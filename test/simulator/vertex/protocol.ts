/** Claude on Vertex. The model's errors are Anthropic's, and those of access and quota are Google's. */
import { z } from 'zod';
import { isUnpaid, readHosted } from '../anthropic/hosted.js';
import { countTokens } from '../anthropic/protocol.js';
import { bearerOf, checkKey, checkVersion } from '../caller.js';
import { type ErrorReply, errors, invalid, notFound, Rejection } from '../errors.js';
import { MODELS } from '../models.js';
import type { Exchange, Protocol } from '../protocol.js';
import { messagesShape, parseBody, promptShape } from '../request.js';
import type { State } from '../state.js';
import { send } from '../wire.js';
import { googleError } from './errors.js';

const ROUTE =
  /^\/v1\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/(?<model>[^/:]+):(?<verb>rawPredict|streamRawPredict)(\?|$)/;
const COUNTER = 'count-tokens';
const FIRST_VERSION = 'vertex-2023-10-16';

const versioned = { anthropic_version: z.string() };
const callShape = messagesShape.omit({ model: true }).extend(versioned);
const countShape = promptShape.extend(versioned);

const MESSAGES: Record<number, string> = {
  401: 'Request had invalid authentication credentials. Expected OAuth 2 access token.',
  403: "Permission 'aiplatform.endpoints.predict' denied on resource.",
  429: 'Quota exceeded for aiplatform.googleapis.com/online_prediction_requests_per_base_model.',
};

/** A model from before 4.6 is named with its date, after an `@`. */
function checkModel(id: string): void {
  const model = MODELS.find((known) => known.id.replace(/-(\d{8})$/, '@$1') === id);
  if (!model || (model.version < 4.6 && !id.includes('@')))
    notFound(`Publisher Model \`${id}\` was not found or your project does not have access to it.`);
}

function fromGoogle(error: ErrorReply, status: number, message: string): ErrorReply {
  return { ...error, status, message, body: JSON.stringify(googleError(status, message)) };
}

export const vertex: Protocol = {
  name: 'vertex',
  requestIdHeader: 'request-id',
  isCall: (path) => (ROUTE.exec(path)?.groups?.model ?? COUNTER) !== COUNTER,
  keyOf: bearerOf,
  authenticate({ options, tokens }, { key, headers }) {
    checkKey(key, options);
    if (tokens.hasExpired(bearerOf(headers), options)) throw new Rejection(errors.authentication());
  },
  read(body, caller) {
    const { model = '', verb } = ROUTE.exec(caller.path)?.groups ?? {};
    const id = model.replace('%40', '@');
    const { anthropic_version: version, ...sent } = parseBody(callShape, body);
    return readHosted({ ...sent, model: id.replace('@', '-') }, { ...caller, version }, () => {
      checkModel(id);
      if (version !== FIRST_VERSION) checkVersion(version);
      if ((verb === 'streamRawPredict') !== (sent.stream ?? false))
        invalid(`stream: does not agree with ${verb}`);
    });
  },
  serve(_state, _batches, { method, url, body, caller, response }) {
    if (method !== 'POST' || !ROUTE.test(url.pathname))
      throw new Rejection(errors.page(404, '<html><title>Error 404 (Not Found)</title></html>'));
    const sent = parseBody(countShape, body);
    checkModel(sent.model);
    send(response, JSON.stringify(countTokens({ ...sent, model: sent.model.replace('@', '-') }, caller)));
  },
  error(error) {
    if (isUnpaid(error)) return fromGoogle(error, 403, 'This API method requires billing to be enabled.');
    const message = error.status === 404 ? error.message : MESSAGES[error.status];
    return message ? fromGoogle(error, error.status, message) : error;
  },
};

/** OAuth's refresh grant, with the key as the refresh token. */
export function serveGoogleToken({ tokens, options }: State, { body, response }: Exchange): void {
  const token = tokens.issue(new URLSearchParams(body).get('refresh_token') ?? '', options);
  const answer = token
    ? {
        access_token: token.value,
        token_type: 'Bearer',
        expires_in: Math.round((token.expiresAt - Date.now()) / 1000),
      }
    : { error: 'invalid_grant', error_description: 'Token has been expired or revoked.' };
  send(response, JSON.stringify(answer), {}, token ? 200 : 400);
}
