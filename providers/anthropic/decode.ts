import { z } from 'zod';
import { isObject } from '../../core/json.js';
import { REGIONAL_SURCHARGE } from '../../core/prices.js';
import { type RateHeaders, RESOURCE_NAMES, RESOURCES } from '../../schema/calls/rates.js';
import type { Completion, Content, Reply } from '../../schema/calls/reply.js';
import { STOP_REASONS } from '../../schema/calls/reply.js';
import { NOT_THE_API } from '../errors.js';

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

export function toReply(body: unknown): Reply {
  const { data: message } = messageSchema.safeParse(body);
  // Another provider's reply, from a gateway that translates badly, has cost something.
  if (message === undefined) return { ...NOT_THE_API, maybeBilled: isObject(body) && 'usage' in body };
  const content = (body as { content: Content }).content;
  return {
    kind: 'completion',
    text: message.content.map((block) => (block.type === 'text' ? (block.text ?? '') : '')).join(''),
    content,
    ...stopOf(message.stop_reason ?? 'none', content),
    // A workspace's settings can keep inference in the US, which costs more.
    surcharge: message.usage?.inference_geo === 'us' ? REGIONAL_SURCHARGE : 1,
    usage: {
      input: message.usage?.input_tokens ?? 0,
      cacheWrite: message.usage?.cache_creation_input_tokens ?? 0,
      cacheRead: message.usage?.cache_read_input_tokens ?? 0,
      output: message.usage?.output_tokens ?? 0,
    },
  };
}

/** A limit that is absent or makes no sense is left out. */
export function readRateHeaders(headers: Headers): RateHeaders {
  const buckets: RateHeaders['buckets'] = {};
  for (const resource of RESOURCES) {
    const read = (part: string): string =>
      headers.get(`anthropic-ratelimit-${RESOURCE_NAMES[resource].replace(' ', '-')}-${part}`) ?? '';
    const perMinute = Number(read('limit'));
    if (!(perMinute >= 1 && Number.isFinite(perMinute))) continue;
    // The server's own clock, since this machine's may be off.
    const now = Date.parse(headers.get('date') ?? '') || Date.now();
    const seconds = (Date.parse(read('reset')) - now) / 1000;
    buckets[resource] = {
      perMinute,
      remaining: Math.min(perMinute, Math.max(0, Number(read('remaining')) || 0)),
      secondsToFull: Number.isFinite(seconds) ? Math.max(0, seconds) : null,
    };
  }
  // With no limit of the workspace's, these headers are only the sum of the other two.
  const { inputTokens, outputTokens, tokens } = buckets;
  if (tokens?.perMinute === (inputTokens?.perMinute ?? 0) + (outputTokens?.perMinute ?? 0))
    delete buckets.tokens;
  return { organisation: headers.get('anthropic-organization-id')?.slice(0, 100) || null, buckets };
}

/** Some compatible servers give no stop reason beside tool calls, which are whole since they parse. */
function stopOf(said: string, content: Content): Pick<Completion, 'stopReason' | 'stopDetail'> {
  if (said === 'stop_sequence') return { stopReason: 'end_turn' };
  if (said === 'none' && content.some(({ type }) => type === 'tool_use')) return { stopReason: 'tool_use' };
  const stopReason = STOP_REASONS.find((each) => each === said);
  return stopReason === undefined ? { stopReason: 'other', stopDetail: said } : { stopReason };
}
