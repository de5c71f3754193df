/** A call to the Messages API, by any of the SDK's clients. */
import type Anthropic from '@anthropic-ai/sdk';
import { APIConnectionTimeoutError, APIError } from '@anthropic-ai/sdk';
import { requestOf } from '../../core/windows/frame.js';
import type { Model } from '../../schema/calls/reply.js';
import type { ErrorContext } from '../errors.js';
import { LATE } from '../errors.js';
import { readRateHeaders, toReply } from './decode.js';
import { classify } from './errors.js';

type Client = { messages: Pick<Anthropic['messages'], 'create' | 'stream'> };

/**
 * The SDK never retries, since its retries would multiply with ours. Its logs and traces could carry users' text
 * elsewhere, and cost time even unread.
 */
export const CLIENT_OPTIONS = { maxRetries: 0, logLevel: 'off', openTelemetry: false } as const;

export function messagesModel(
  clients: { streaming: Client; whole: Client },
  context: Omit<ErrorContext, 'model'>,
): Model {
  return async (window, seconds) => {
    const request = requestOf(window) as unknown as Anthropic.MessageCreateParams;
    // The SDK's own timeout ends with `fetch`, so it does not bound a stream that keeps trickling.
    const stream = request.stream ? new AbortController() : undefined;
    const timer = stream && setTimeout(() => stream.abort(), seconds * 1000);
    const options = { signal: stream?.signal, timeout: Math.ceil(seconds * 1000) };
    try {
      const { body, headers } = await send(stream ? clients.streaming : clients.whole, request, options);
      return Object.assign(toReply(body), { rates: headers && readRateHeaders(headers) });
    } catch (error) {
      if (stream?.signal.aborted || error instanceof APIConnectionTimeoutError) return LATE;
      const headers = error instanceof APIError ? error.headers : undefined;
      return {
        ...classify(error, { ...context, model: window.model }),
        rates: headers && readRateHeaders(headers),
      };
    } finally {
      clearTimeout(timer);
    }
  };
}

async function send(
  client: Client,
  request: Anthropic.MessageCreateParams,
  options: Anthropic.RequestOptions,
): Promise<{ body: unknown; headers: Headers | undefined }> {
  if (request.stream) {
    const stream = client.messages.stream(request, options);
    return { body: await stream.finalMessage(), headers: stream.response?.headers };
  }
  const { data, response } = await client.messages.create(request, options).withResponse();
  return { body: data, headers: response.headers };
}
