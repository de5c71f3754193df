import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { textOf } from '../../core/agent/reply.js';
import { isObject } from '../../core/json.js';
import { sum } from '../../core/text/counts.js';
import type { JsonSchema } from '../../schema/batch/brief.js';
import type { RateHeaders } from '../../schema/calls/rates.js';
import type { Completion, Content, Reply, StopReason } from '../../schema/calls/reply.js';
import type { Json } from '../../schema/json.js';
import { NOT_THE_API } from '../errors.js';
import { withoutAddedNulls } from './json-schema.js';

const tokens = z
  .int()
  .min(0)
  .max(2 ** 31 - 1)
  .catch(0);
const json = z.custom<Json>().optional();

/** Compatible servers leave parts out, and a proxy can answer 200 with anything at all. */
export const messageSchema = z.object({
  content: z.union([z.string(), z.array(z.object({ text: z.string().catch('') }))]).nullish(),
  refusal: z.string().nullish(),
  reasoning_details: json,
  reasoning_content: json,
  tool_calls: z
    .array(
      z.object({
        id: z.string().catch(''),
        function: z.object({ name: z.string().catch(''), arguments: json }),
        extra_content: json,
      }),
    )
    .nullish(),
});

const usageSchema = z.object({
  prompt_tokens: tokens,
  completion_tokens: tokens,
  total_tokens: tokens,
  prompt_tokens_details: z
    .object({ cached_tokens: tokens, cache_write_tokens: tokens })
    .catch({ cached_tokens: 0, cache_write_tokens: 0 }),
  cost: z.number().min(0).optional().catch(undefined),
});

const choiceSchema = z.object({ message: messageSchema, finish_reason: z.string().nullish() });
const completionSchema = z.object({ choices: z.array(choiceSchema), usage: usageSchema.nullish() });

const STOP_REASONS = new Map<string, StopReason>([
  ['stop', 'end_turn'],
  ['eos', 'end_turn'],
  ['tool_calls', 'tool_use'],
  ['length', 'max_tokens'],
  ['model_length', 'model_context_window_exceeded'],
  ['content_filter', 'refusal'],
]);

/** `schema` is the request's, if nulls were added to it. */
export function toReply(body: unknown, schema?: JsonSchema): Reply {
  const { data } = completionSchema.safeParse(body);
  const choice = data?.choices[0];
  // Another provider's reply, from a gateway that translates badly, has cost something.
  if (choice === undefined) return { ...NOT_THE_API, maybeBilled: isObject(body) && 'usage' in body };
  const content = contentOf(choice.message);
  const text = schema ? withoutAddedNulls(textOf(content), schema) : textOf(content);
  return {
    kind: 'completion',
    text,
    content,
    ...stopOf(choice),
    ...costsOf(data?.usage ?? usageSchema.parse({})),
  };
}

/** Reasoning and its signatures become opaque parts, since some servers refuse a conversation without them. */
export function contentOf(message: z.infer<typeof messageSchema>): Content {
  const { content: said, reasoning_details, reasoning_content } = message;
  const text = Array.isArray(said) ? said.map((part) => part.text).join('') : said;
  const fields = {
    ...(reasoning_details ? { reasoning_details } : {}),
    ...(reasoning_content ? { reasoning_content } : {}),
  };
  const content: Content = Object.keys(fields).length > 0 ? [{ type: 'reasoning', fields }] : [];
  if (text) content.push({ type: 'text', text });
  for (const { id: given, function: called, extra_content } of message.tool_calls ?? []) {
    const isUsable = given !== '' && !content.some((part) => part.id === given);
    // Mistral's templates take only ids of nine letters and digits.
    const id = isUsable ? given : randomBytes(5).toString('hex').slice(1);
    content.push({ type: 'tool_use', id, name: called.name, input: inputOf(called.arguments) });
    if (extra_content) content.push({ type: 'reasoning', callId: id, fields: { extra_content } });
  }
  return content;
}

/** Arguments that do not parse stay a string, which every tool refuses in a result that the model reads. */
function inputOf(written: Json | undefined): Json {
  if (typeof written !== 'string') return written ?? {};
  try {
    return JSON.parse(written.trim() || '{}') ?? {};
  } catch {
    return written;
  }
}

function stopOf({
  message,
  finish_reason,
}: z.infer<typeof choiceSchema>): Pick<Completion, 'stopReason' | 'stopDetail'> {
  if (message.refusal) return { stopReason: 'refusal' };
  const said = finish_reason || 'none';
  // Gemini and some local servers say `stop`, or nothing, beside tool calls.
  if (message.tool_calls?.length && (said === 'stop' || said === 'none')) return { stopReason: 'tool_use' };
  const stopReason = STOP_REASONS.get(said);
  return stopReason === undefined ? { stopReason: 'other', stopDetail: said } : { stopReason };
}

function costsOf(usage: z.infer<typeof usageSchema>): Pick<Completion, 'usage' | 'dollars'> {
  const { cached_tokens: cacheRead, cache_write_tokens: cacheWrite } = usage.prompt_tokens_details;
  const input = Math.max(0, usage.prompt_tokens - cacheRead - cacheWrite);
  // Gemini's thinking is only in the total.
  const output = Math.max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens);
  return { usage: { input, cacheWrite, cacheRead, output }, dollars: usage.cost };
}

const UNIT_SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600 };

/** A limit that is absent or makes no sense is left out. */
export function readRateHeaders(headers: Headers): RateHeaders {
  const buckets: RateHeaders['buckets'] = {};
  for (const resource of ['requests', 'tokens'] as const) {
    const read = (part: string): string => headers.get(`x-ratelimit-${part}-${resource}`) ?? '';
    const perMinute = Number(read('limit'));
    if (!(perMinute >= 1 && Number.isFinite(perMinute))) continue;
    // A duration such as `6m0s` or `20ms`.
    const reset = [...read('reset').matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/g)];
    const seconds = sum(reset, ([, amount, unit = '']) => Number(amount) * (UNIT_SECONDS[unit] ?? 0));
    buckets[resource] = {
      perMinute,
      remaining: Math.min(perMinute, Math.max(0, Number(read('remaining')) || 0)),
      secondsToFull: reset.length > 0 ? seconds : null,
    };
  }
  const organisation = headers.get('openai-organization')?.slice(0, 100) || null;
  return { organisation, buckets, countsRequestedTokens: 'tokens' in buckets };
}
