import { z } from 'zod';
import { invalid } from '../errors.js';
import { isSchema } from '../json-schema.js';
import { jsonObject } from '../request.js';
import type { Dialect } from './dialects.js';
import { EFFORTS } from './models.js';

export const metadataShape = z
  .record(z.string().max(64), z.string().max(512))
  .refine((pairs) => Object.keys(pairs).length <= 16, 'at most 16 pairs are allowed')
  .nullish();

function shapeOf(object: typeof z.strictObject) {
  const name = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);
  const text = object({
    type: z.literal('text'),
    text: z.string(),
    prompt_cache_breakpoint: jsonObject.optional(),
  });
  const texts = z.union([z.string(), z.array(text).min(1)]);
  const part = z.discriminatedUnion('type', [
    text,
    object({
      type: z.literal('image_url'),
      image_url: object({ url: z.string(), detail: z.string().optional() }),
    }),
    object({ type: z.literal('file'), file: jsonObject }),
  ]);
  const toolCall = object({
    id: z.string().min(1),
    type: z.literal('function'),
    function: object({ name, arguments: z.string() }),
    extra_content: z.object({ google: z.object({ thought_signature: z.string() }) }).optional(),
  });
  const speaker = { name: z.string().optional() };
  const message = z.discriminatedUnion('role', [
    object({ role: z.enum(['system', 'developer']), content: texts, ...speaker }),
    object({ role: z.literal('user'), content: z.union([z.string(), z.array(part).min(1)]), ...speaker }),
    object({
      role: z.literal('assistant'),
      content: texts.nullish(),
      refusal: z.string().nullish(),
      annotations: z.array(z.unknown()).optional(),
      tool_calls: z.array(toolCall).min(1).optional(),
      reasoning_details: z.array(jsonObject).optional(),
      ...speaker,
    }),
    object({ role: z.literal('tool'), content: texts, tool_call_id: z.string() }),
  ]);
  const described = { name, description: z.string().optional(), strict: z.boolean().nullish() };
  const tool = object({
    type: z.literal('function'),
    function: object({ ...described, parameters: jsonObject.optional() }),
  });
  return object({
    model: z.string().min(1),
    messages: z.array(message).min(1),
    max_tokens: z.int().min(1).nullish(),
    max_completion_tokens: z.int().min(1).nullish(),
    reasoning_effort: z.enum(EFFORTS).nullish(),
    reasoning: z.object({ effort: z.enum(EFFORTS).optional() }).optional(),
    response_format: z
      .discriminatedUnion('type', [
        object({ type: z.enum(['text', 'json_object']) }),
        object({ type: z.literal('json_schema'), json_schema: object({ ...described, schema: jsonObject }) }),
      ])
      .optional(),
    tools: z.array(tool).min(1).max(128).optional(),
    tool_choice: z
      .union([
        z.enum(['none', 'auto', 'required']),
        object({ type: z.literal('function'), function: object({ name }) }),
      ])
      .optional(),
    parallel_tool_calls: z.boolean().optional(),
    stream: z.boolean().nullish(),
    stream_options: object({
      include_usage: z.boolean().optional(),
      include_obfuscation: z.boolean().optional(),
    }).nullish(),
    stop: z.union([z.string(), z.array(z.string()).max(4)]).nullish(),
    temperature: z.number().min(0).max(2).nullish(),
    top_p: z.number().min(0).max(1).nullish(),
    frequency_penalty: z.number().nullish(),
    presence_penalty: z.number().nullish(),
    seed: z.int().nullish(),
    n: z.literal(1).nullish(),
    metadata: metadataShape,
    store: z.boolean().nullish(),
    user: z.string().optional(),
    safety_identifier: z.string().nullish(),
    prompt_cache_key: z.string().nullish(),
    prompt_cache_options: jsonObject.optional(),
    prompt_cache_retention: z.enum(['in_memory', '24h']).nullish(),
    service_tier: z.enum(['auto', 'default', 'flex', 'scale', 'priority']).nullish(),
    verbosity: z.enum(['low', 'medium', 'high']).nullish(),
  });
}

const STRICT = shapeOf(z.strictObject);
// Dropping unknown fields leaves the same type as refusing them.
const LENIENT = shapeOf(z.object as unknown as typeof z.strictObject);

export type ChatRequest = z.infer<typeof STRICT>;
export type ChatMessage = ChatRequest['messages'][number];

export function unknownParameter(param: string): never {
  invalid(`Unknown parameter: '${param}'.`, param, 'unknown_parameter');
}

export function parseAs<Shape extends z.ZodType>(shape: Shape, json: unknown): z.infer<Shape> {
  const parsed = shape.safeParse(json);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = issue?.path ?? [];
  if (issue?.code === 'unrecognized_keys') unknownParameter(z.core.toDotPath([...path, issue.keys[0] ?? '']));
  const param = z.core.toDotPath(path);
  invalid(`Invalid '${param}': ${issue?.message}`, param, 'invalid_value');
}

export function parseChat(json: unknown, { isStrict, isRouter }: Dialect): ChatRequest {
  if (isStrict && isSchema(json) && 'reasoning' in json) unknownParameter('reasoning');
  const chat = parseAs(isStrict ? STRICT : LENIENT, json);
  return isRouter ? { ...chat, reasoning_effort: chat.reasoning?.effort ?? chat.reasoning_effort } : chat;
}
