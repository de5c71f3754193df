import Anthropic, { APIConnectionTimeoutError, APIError } from '@anthropic-ai/sdk';
import { z } from 'zod';
import { isObject } from '../../core/json.js';
import { fillFrame } from '../../core/windows/frame.js';
import type { Content } from '../../schema/calls/reply.js';
import { type Model, NOT_THE_API, type Reply } from '../../schema/calls/reply.js';
import { fetchWhole } from '../transport.js';
import { tellingUnsent } from '../unsent.js';
import { classify } from './classify.js';
import { readRateHeaders } from './rate-headers.js';

const tokens = z
  .int()
  .min(0)
  .max(2 ** 31 - 1)
  .catch(0);

/** Compatible servers leave parts out, and a proxy can answer 200 with anything at all. */
const messageSchema = z.object({
  content: z.array(z.object({ type: z.string(), text: z.string().optional() })),
  stop_reason: z.string().nullish(),
  usage: z
    .object({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_creation_input_tokens: tokens,
      cache_read_input_tokens: tokens,
      inference_geo: z.string().nullish().catch(null),
    })
    .nullish(),
});

/** The SDK never retries, since its retries would multiply with ours. */
export function clientFor(
  endpoint: string,
  key: string | null,
  transport: typeof fetch = fetch,
): { client: Anthropic; redact(text: string): string } {
  // Without a key the SDK would look for other credentials on this machine.
  const settings = { baseURL: endpoint, apiKey: key ?? 'none', fetch: tellingUnsent(transport) };
  // The ledger is the record of calls. Logs and traces could carry users' text elsewhere, and cost time even unread.
  const quiet = { logLevel: 'off', openTelemetry: false } as const;
  const client = withoutCustomHeaders(() => new Anthropic({ ...settings, ...quiet, maxRetries: 0 }));
  const redact = (text: string): string =>
    key !== null && key.length >= 8 ? text.replaceAll(key, '[key]') : text;
  return { client, redact };
}

/** The SDK would send these to any endpoint that a job names, and they can hold a gateway's credential. */
function withoutCustomHeaders(make: () => Anthropic): Anthropic {
  const headers = process.env.ANTHROPIC_CUSTOM_HEADERS;
  delete process.env.ANTHROPIC_CUSTOM_HEADERS;
  try {
    return make();
  } finally {
    if (headers !== undefined) process.env.ANTHROPIC_CUSTOM_HEADERS = headers;
  }
}

/** The Messages API at an endpoint. */
export function messagesModel(endpoint: string, key: string | null): Model {
  const { client, redact } = clientFor(endpoint, key);
  const whole = clientFor(endpoint, key, fetchWhole).client;
  return async (window, seconds) => {
    const texts = window.blocks.map((block) => block.text);
    const request = fillFrame(window.frame, texts) as unknown as Anthropic.MessageCreateParams;
    // The SDK's own timeout ends with `fetch`, so it does not bound a stream that keeps trickling.
    const stream = request.stream ? new AbortController() : undefined;
    const timer = stream && setTimeout(() => stream.abort(), seconds * 1000);
    // A redirect would carry the key and the record to an endpoint that the job did not pin.
    const options = {
      signal: stream?.signal,
      timeout: Math.ceil(seconds * 1000),
      fetchOptions: { redirect: 'manual' as const },
    };
    try {
      const { body, headers } = await send(stream ? client : whole, request, options);
      return Object.assign(toReply(body), { rates: headers && readRateHeaders(headers) });
    } catch (error) {
      if (stream?.signal.aborted || error instanceof APIConnectionTimeoutError)
        return { kind: 'late', message: 'no reply before the deadline', maybeBilled: true };
      const headers = error instanceof APIError ? error.headers : undefined;
      const reply = classify(error, { endpoint, model: request.model, redact });
      return { ...reply, rates: headers && readRateHeaders(headers) };
    } finally {
      clearTimeout(timer);
    }
  };
}

async function send(
  client: Anthropic,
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

export function toReply(body: unknown): Reply {
  const { data: message } = messageSchema.safeParse(body);
  // Another provider's reply, from a gateway that translates badly, has cost something.
  if (message === undefined) return { ...NOT_THE_API, maybeBilled: isObject(body) && 'usage' in body };
  return {
    kind: 'completion',
    text: message.content.map((block) => (block.type === 'text' ? (block.text ?? '') : '')).join(''),
    content: (body as { content: Content }).content,
    stopReason: message.stop_reason ?? 'none',
    geo: message.usage?.inference_geo,
    usage: {
      input: message.usage?.input_tokens ?? 0,
      cacheWrite: message.usage?.cache_creation_input_tokens ?? 0,
      cacheRead: message.usage?.cache_read_input_tokens ?? 0,
      output: message.usage?.output_tokens ?? 0,
    },
  };
}
