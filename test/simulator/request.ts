import { z } from 'zod';
import { invalid } from './errors.js';
import { EFFORTS } from './models.js';

const PROPERTY_KEY = /^[a-zA-Z0-9_.-]{1,64}$/;
export const jsonObject = z.record(z.string(), z.unknown());
const toolId = z.string().regex(/^[a-zA-Z0-9_-]+$/);
const cacheControl = z
  .strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() })
  .nullish();

const textBlock = z.strictObject({
  type: z.literal('text'),
  text: z.string(),
  cache_control: cacheControl,
  citations: z.array(z.unknown()).nullish(),
});
const mediaBlock = z.looseObject({
  type: z.enum(['image', 'document']),
  source: jsonObject,
  cache_control: cacheControl,
});
const block = z.discriminatedUnion('type', [
  textBlock,
  mediaBlock,
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() }),
  z.strictObject({
    type: z.literal('tool_use'),
    id: toolId,
    name: z.string(),
    input: jsonObject,
    caller: jsonObject.optional(),
    toolset_name: z.string().nullish(),
    cache_control: cacheControl,
  }),
  z.strictObject({
    type: z.literal('tool_result'),
    tool_use_id: toolId,
    content: z.union([z.string(), z.array(z.discriminatedUnion('type', [textBlock, mediaBlock]))]).optional(),
    is_error: z.boolean().optional(),
    status: z.enum(['running', 'completed', 'failed']).optional(),
    toolset_name: z.string().nullish(),
    cache_control: cacheControl,
  }),
]);

const turn = z.strictObject({
  role: z.enum(['user', 'assistant', 'system']),
  content: z.union([z.string(), z.array(block)]),
});

const tool = z.strictObject({
  type: z.literal('custom').nullish(),
  name: z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/),
  description: z.string().optional(),
  input_schema: z.looseObject({
    type: z.literal('object'),
    properties: jsonObject
      .refine(
        (properties) => Object.keys(properties).every((key) => PROPERTY_KEY.test(key)),
        `Property keys should match pattern '${PROPERTY_KEY.source}'`,
      )
      .nullish(),
  }),
  input_examples: z.array(jsonObject).optional(),
  strict: z.boolean().optional(),
  allowed_callers: z.array(z.string()).optional(),
  defer_loading: z.boolean().optional(),
  eager_input_streaming: z.boolean().nullish(),
  cache_control: cacheControl,
});

const serial = { disable_parallel_tool_use: z.boolean().optional() };
const toolChoice = z.discriminatedUnion('type', [
  z.strictObject({ type: z.enum(['auto', 'any']), ...serial }),
  z.strictObject({ type: z.literal('tool'), name: z.string(), ...serial }),
  z.strictObject({ type: z.literal('none') }),
]);

const thinkingSettings = {
  display: z.enum(['summarized', 'omitted']).nullish(),
  block_binding: z
    .strictObject({ prefix_mismatch_behavior: z.enum(['error', 'drop_block']).nullish() })
    .nullish(),
};
const thinking = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('adaptive'), ...thinkingSettings }),
  z.strictObject({ type: z.literal('enabled'), budget_tokens: z.int().min(1024), ...thinkingSettings }),
  z.strictObject({ type: z.literal('disabled') }),
  z.strictObject({ type: z.literal('between_tools') }),
]);

export const promptShape = z.strictObject({
  model: z.string().min(1),
  messages: z.array(turn).min(1).max(100_000),
  system: z.union([z.string(), z.array(textBlock)]).optional(),
  tools: z.array(tool).optional(),
  tool_choice: toolChoice.optional(),
  thinking: thinking.optional(),
  output_config: z
    .strictObject({
      effort: z.enum(EFFORTS).nullish(),
      format: z.strictObject({ type: z.literal('json_schema'), schema: jsonObject }).nullish(),
    })
    .optional(),
  cache_control: cacheControl,
  speed: z.enum(['standard', 'fast']).nullish(),
});

export const messagesShape = promptShape.extend({
  max_tokens: z.int().min(0),
  stream: z.boolean().optional(),
  stop_sequences: z.array(z.string().regex(/\S/, 'must contain non-whitespace')).optional(),
  metadata: z.strictObject({ user_id: z.string().max(512).nullish() }).optional(),
  service_tier: z.enum(['auto', 'standard_only']).optional(),
  inference_geo: z.string().nullish(),
  container: z.unknown().optional(),
  diagnostics: jsonObject.nullish(),
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  top_k: z.int().optional(),
});

/** The part of a request that `count_tokens` also takes. */
export type PromptRequest = z.infer<typeof promptShape>;
export type MessagesRequest = z.infer<typeof messagesShape>;
export type Turn = z.infer<typeof turn>;
export type Block = z.infer<typeof block>;

function explain(issue: z.core.$ZodIssue, outer: PropertyKey[] = []): string {
  const path = [...outer, ...issue.path];
  if (issue.code === 'unrecognized_keys')
    return `${[...path, issue.keys[0]].join('.')}: Extra inputs are not permitted`;
  // Content is a string or an array; the branch that got past the outer type names the real mistake.
  const inner = issue.code === 'invalid_union' && issue.errors.flat().find((each) => each.path.length > 0);
  return inner ? explain(inner, path) : `${path.join('.') || 'body'}: ${issue.message}`;
}

function requireWellFormed(key: string, value: unknown): unknown {
  if (!key.isWellFormed() || (typeof value === 'string' && !value.isWellFormed()))
    throw new Error('no low surrogate in string');
  return value;
}

export function parseJson(body: string): unknown {
  try {
    // A lone surrogate can only arrive as an escape, so most bodies skip the slow reviver.
    return JSON.parse(body, /\\ud[89a-f]/i.test(body) ? requireWellFormed : undefined);
  } catch (error) {
    invalid(`The request body is not valid JSON: ${(error as Error).message}`);
  }
}

export function parseValue<Shape extends z.ZodType>(shape: Shape, json: unknown): z.infer<Shape> {
  const parsed = shape.safeParse(json);
  return parsed.success
    ? parsed.data
    : invalid(parsed.error.issues.map((issue) => explain(issue)).join('; '));
}

export function parseBody<Shape extends z.ZodType>(shape: Shape, body: string): z.infer<Shape> {
  return parseValue(shape, parseJson(body));
}

export function blocksOf(content: Turn['content'] | undefined): Block[] {
  if (content === undefined || content === '') return [];
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function textsOf(content: Turn['content'] | undefined): string[] {
  return blocksOf(content).flatMap((each) => {
    if (each.type === 'tool_result') return textsOf(each.content);
    return each.type === 'text' ? [each.text] : [];
  });
}

export function lastUserText(request: PromptRequest): string {
  return textsOf(request.messages.findLast((each) => each.role === 'user')?.content).join('\n');
}
