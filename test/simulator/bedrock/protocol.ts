/** Claude on Bedrock's Mantle endpoint. The model's errors are Anthropic's, and those of access are AWS's. */
import { isUnpaid, readHosted } from '../anthropic/hosted.js';
import { countTokens } from '../anthropic/protocol.js';
import { bearerOf, type Caller, CURRENT_VERSION, checkKey, checkVersion } from '../caller.js';
import { type ErrorReply, errors, invalid, notFound, Rejection } from '../errors.js';
import { MODELS } from '../models.js';
import type { Exchange, Protocol } from '../protocol.js';
import { messagesShape, parseBody, promptShape } from '../request.js';
import type { State } from '../state.js';
import { send } from '../wire.js';
import { AWS_SECRET, SIGNED, signatureProblem } from './signature.js';

const MESSAGES_PATH = '/anthropic/v1/messages';
const PREFIX = /^anthropic\./;

function denied(exception: string, message: string): ErrorReply {
  const headers = { 'x-amzn-errortype': exception };
  return { ...errors.http(403, { message, headers }), body: JSON.stringify({ message }) };
}

function checkModel(id: string, { version }: Caller): void {
  const model = MODELS.find((known) => `anthropic.${known.id}` === id && known.id !== 'claude-fable-5-2');
  if (!model) notFound(`model: ${id}`);
  if (version === CURRENT_VERSION && model.version < 4.7)
    invalid(`anthropic-version: "${version}" is not supported for ${id}.`);
}

export const bedrock: Protocol = {
  name: 'bedrock',
  requestIdHeader: 'request-id',
  isCall: (path) => path === MESSAGES_PATH,
  keyOf: (headers) =>
    SIGNED.exec(headers.authorization ?? '')?.groups?.key ??
    String(headers['x-api-key'] ?? bearerOf(headers)),
  authenticate({ options, tokens }, caller, body) {
    const { headers } = caller;
    const shown = bedrock.keyOf(headers);
    checkKey(caller.key, options);
    if (tokens.find(shown) && headers['x-amz-security-token'] !== `${shown}-session`)
      throw new Rejection(errors.authentication());
    if (tokens.hasExpired(shown, options))
      throw new Rejection(
        denied('ExpiredTokenException', 'The security token included in the request is expired'),
      );
    const problem = SIGNED.test(headers.authorization ?? '') && signatureProblem(caller, body);
    if (problem) throw new Rejection(denied('InvalidSignatureException', problem));
    checkVersion(caller.version);
  },
  read(body, caller) {
    const sent = parseBody(messagesShape, body);
    return readHosted({ ...sent, model: sent.model.replace(PREFIX, '') }, caller, () =>
      checkModel(sent.model, caller),
    );
  },
  serve(_state, _batches, { method, url, body, caller, response }) {
    if (`${method} ${url.pathname}` !== `POST ${MESSAGES_PATH}/count_tokens`) notFound('Not found');
    const sent = parseBody(promptShape, body);
    checkModel(sent.model, caller);
    send(response, JSON.stringify(countTokens({ ...sent, model: sent.model.replace(PREFIX, '') }, caller)));
  },
  error(error) {
    if (error.name === 'authentication')
      return denied('UnrecognizedClientException', 'The security token included in the request is invalid.');
    if (error.name === 'permission')
      return denied(
        'AccessDeniedException',
        'User is not authorized to perform: bedrock-mantle:CreateInference',
      );
    if (isUnpaid(error))
      return denied('AccessDeniedException', 'Model access is denied due to INVALID_PAYMENT_INSTRUMENT.');
    return error;
  },
};

/** Temporary credentials, as `AWS_CONTAINER_CREDENTIALS_FULL_URI` serves them. */
export function serveAwsCredentials({ tokens, options }: State, { caller, response }: Exchange): void {
  const token = tokens.issue(caller.headers.authorization ?? '', options);
  if (!token) throw new Rejection(denied('AccessDeniedException', 'No credentials for this caller.'));
  const credentials = {
    AccessKeyId: token.value,
    SecretAccessKey: AWS_SECRET,
    Token: `${token.value}-session`,
    Expiration: new Date(token.expiresAt).toISOString(),
  };
  send(response, JSON.stringify(credentials));
}
