import OpenAI, { APIConnectionTimeoutError, APIError } from 'openai';
import { withoutVariables } from '../../core/environment/variables.js';
import { isObject } from '../../core/json.js';
import { requestOf } from '../../core/windows/frame.js';
import type { Access } from '../../schema/calls/endpoint.js';
import type { Model } from '../../schema/calls/reply.js';
import { type ErrorContext, LATE } from '../errors.js';
import { secretsIn } from '../headers.js';
import type { Connection } from '../provider.js';
import { transportFor } from '../transport.js';
import { ChatBatches } from './batches.js';
import { clientOptionsOf, VARIABLE_NAMES } from './credentials.js';
import { readRateHeaders, toReply } from './decode.js';
import { classify, errorInside } from './errors.js';
import { schemaWithAddedNulls } from './json-schema.js';
import { joinChunks } from './stream.js';
import { truncationCheck } from './truncation.js';

class Client extends OpenAI {
  /** The SDK keeps only a body's `error`. Gemini puts an array around that, and gateways have none. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    const [first]: unknown[] = [body].flat();
    return super.makeStatusError(status, { error: (isObject(first) && first.error) || first }, text, headers);
  }
}

export async function connect(access: Access): Promise<Connection> {
  const { endpoint } = access;
  const options = clientOptionsOf(access.credentials);
  const transport = await transportFor(access);
  // The SDK never retries, since its retries would multiply with ours. Its logs could hold users' text.
  const clientWith = (send: typeof fetch): OpenAI =>
    withoutVariables(
      /^OPENAI_/,
      () => new Client({ ...options, baseURL: endpoint, fetch: send, maxRetries: 0, logLevel: 'off' }),
    );
  const streaming = clientWith(transport.fetch);
  const secrets = [options.apiKey, ...secretsIn(options.defaultHeaders)];
  const context = { ...VARIABLE_NAMES, endpoint, secrets, likelyEndpoint: likelyEndpoint(endpoint) };
  return {
    send: chatModel({ streaming, whole: clientWith(transport.fetchWhole) }, context),
    batches: (model) => new ChatBatches(streaming, { ...context, model }),
  };
}

/** A base URL has one version in its path, such as /v1 or Gemini's /v1beta. */
function likelyEndpoint(endpoint: string): string | undefined {
  const versions = new URL(endpoint).pathname.match(/\/v\d/g)?.length ?? 0;
  if (versions === 0) return `${endpoint}/v1`;
  return versions > 1 && endpoint.endsWith('/v1') ? endpoint.slice(0, -3) : undefined;
}

function chatModel(
  clients: { streaming: OpenAI; whole: OpenAI },
  shared: Omit<ErrorContext, 'model'>,
): Model {
  const checkTruncation = truncationCheck(shared.endpoint);
  return async (window, seconds) => {
    const context = { ...shared, model: window.model };
    const json = requestOf(window);
    const request = json as unknown as OpenAI.ChatCompletionCreateParams;
    // The SDK's own timeout ends with `fetch`, so it does not bound a stream that keeps trickling.
    const stream = request.stream ? new AbortController() : undefined;
    const timer = stream && setTimeout(() => stream.abort(), seconds * 1000);
    const options = { signal: stream?.signal, timeout: Math.ceil(seconds * 1000) };
    try {
      const client = stream ? clients.streaming : clients.whole;
      const { data, response } = await client.chat.completions.create(request, options).withResponse();
      const body = stream ? await joinChunks(data as AsyncIterable<OpenAI.ChatCompletionChunk>) : data;
      const reply = errorInside(body, context) ?? toReply(body, schemaWithAddedNulls(json));
      const checked = reply.kind === 'completion' ? checkTruncation(window, reply) : reply;
      // The SDK ends an aborted stream without an error.
      return stream?.signal.aborted ? LATE : { ...checked, rates: readRateHeaders(response.headers) };
    } catch (error) {
      if (stream?.signal.aborted || error instanceof APIConnectionTimeoutError) return LATE;
      const headers = error instanceof APIError ? error.headers : undefined;
      return { ...classify(error, context), rates: headers && readRateHeaders(headers) };
    } finally {
      clearTimeout(timer);
    }
  };
}
