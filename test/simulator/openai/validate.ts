import { errors, invalid, Rejection } from '../errors.js';
import { LOCAL_MODEL } from '../models.js';
import { readPrompt } from '../prompt.js';
import type { MessagesRequest } from '../request.js';
import type { Accepted } from '../validate.js';
import { signatureOf } from './completion.js';
import type { Dialect } from './dialects.js';
import { errorIn } from './errors.js';
import { type ChatModel, knownModel, modelNotFound } from './models.js';
import { type ChatMessage, type ChatRequest, unknownParameter } from './request.js';
import { checkStrictSchema } from './schema-rules.js';

const MIN_CACHE_TOKENS = 1024;

function checkSignature(
  message: Extract<ChatMessage, { role: 'assistant' }>,
  where: string,
  { signs, isStrict }: Dialect,
): void {
  const first = message.tool_calls?.[0];
  if (isStrict && message.reasoning_details) unknownParameter(`${where}.reasoning_details`);
  if (isStrict && !signs && first?.extra_content) unknownParameter(`${where}.tool_calls[0].extra_content`);
  if (!signs || !first) return;
  const [field, sent] =
    signs === 'extra_content'
      ? ['thought_signature', first.extra_content?.google.thought_signature]
      : [signs, message.reasoning_details?.[0]?.data];
  if (sent !== signatureOf(first.id)) invalid(`Function call in ${where} is missing its ${field}.`, where);
}

function checkMessages({ messages }: ChatRequest, dialect: Dialect): void {
  const unanswered = new Set<string>();
  const requireAnswered = (): void => {
    if (unanswered.size > 0)
      invalid(
        `An assistant message with 'tool_calls' must be followed by a tool message for each of: ${[...unanswered].join(', ')}`,
        'messages',
      );
  };
  for (const [index, message] of messages.entries()) {
    const where = `messages[${index}]`;
    if (message.role !== 'tool') requireAnswered();
    else if (!unanswered.delete(message.tool_call_id))
      invalid(
        `'tool_call_id' of '${message.tool_call_id}' not found in 'tool_calls' of the previous message.`,
        where,
      );
    if (message.role !== 'assistant') continue;
    if (message.content == null && !message.tool_calls && !message.refusal)
      invalid("Invalid value for 'content': expected a string, got null.", `${where}.content`);
    checkSignature(message, where, dialect);
    for (const { id } of message.tool_calls ?? []) unanswered.add(id);
  }
  requireAnswered();
}

function unsupported(param: string, advice = ''): never {
  invalid(
    `Unsupported parameter: '${param}' is not supported with this model.${advice}`,
    param,
    'unsupported_parameter',
  );
}

function checkForModel(chat: ChatRequest, model: ChatModel): void {
  const { reasoning_effort: effort, max_tokens: old, max_completion_tokens: limit } = chat;
  const reasons = model.efforts.length > 0;
  if (old && reasons) unsupported('max_tokens', " Use 'max_completion_tokens' instead.");
  if (old && limit) invalid("'max_tokens' and 'max_completion_tokens' cannot both be set.", 'max_tokens');
  if ((old ?? limit ?? 0) > model.maxTokens)
    invalid(
      `max_tokens is too large: ${old ?? limit}. This model supports at most ${model.maxTokens} completion tokens.`,
      'max_tokens',
      'invalid_value',
    );
  if (effort && !reasons) unsupported('reasoning_effort');
  if (effort && !model.efforts.includes(effort))
    invalid(
      `Unsupported value: 'reasoning_effort' does not support '${effort}' with this model. Supported values are: ${model.efforts.map((each) => `'${each}'`).join(', ')}.`,
      'reasoning_effort',
      'unsupported_value',
    );
  if (chat.tools && model.version >= 5.4 && effort !== 'none')
    invalid(
      `Function tools with reasoning_effort are not supported for ${model.id} in /v1/chat/completions. Use /v1/responses, or set reasoning_effort to 'none'.`,
      'reasoning_effort',
    );
  if (reasons && chat.stop) unsupported('stop');
  if ((effort ?? model.usualEffort) === 'none') return;
  for (const name of ['temperature', 'top_p'] as const) if ((chat[name] ?? 1) !== 1) unsupported(name);
}

function checkToolsAndFormat(chat: ChatRequest): void {
  const { tools, tool_choice: choice, response_format: format } = chat;
  for (const name of ['tool_choice', 'parallel_tool_calls'] as const)
    if (chat[name] !== undefined && !tools)
      invalid(`'${name}' is only allowed when 'tools' are specified.`, name);
  if (typeof choice === 'object' && !tools?.some((tool) => tool.function.name === choice.function.name))
    invalid(`No function named '${choice.function.name}' was specified in 'tools'.`, 'tool_choice');
  for (const [index, { function: tool }] of (tools ?? []).entries())
    if (tool.strict && tool.parameters)
      checkStrictSchema(tool.parameters, `function '${tool.name}'`, `tools[${index}].function.parameters`);
  if (format?.type === 'json_schema' && format.json_schema.strict)
    checkStrictSchema(
      format.json_schema.schema,
      `response_format '${format.json_schema.name}'`,
      'response_format',
    );
  if (format?.type === 'json_object' && !/json/i.test(JSON.stringify(chat.messages)))
    invalid(
      "'messages' must contain the word 'json' to use 'response_format' of type 'json_object'.",
      'messages',
    );
}

export function checkChat(chat: ChatRequest, dialect: Dialect): void {
  if (dialect.isOpenAi) {
    checkForModel(chat, knownModel(chat.model) ?? modelNotFound(chat.model));
    checkToolsAndFormat(chat);
    if (chat.stream_options && !chat.stream)
      invalid("'stream_options' is only allowed when 'stream' is enabled.", 'stream_options');
  }
  checkMessages(chat, dialect);
}

/** Fits the prompt to the context. `limit` is the output limit that was asked for. */
export function acceptChat(sent: MessagesRequest, model: ChatModel, dialect: Dialect, limit = 0): Accepted {
  const { contextWindow } = model;
  const prompt = readPrompt(sent);
  const needed = prompt.tokens + (dialect.overflow === 'with output' ? limit : 0);
  if (needed > contextWindow && dialect.overflow !== 'cut') {
    const error = { ...errors.promptTooLong(), param: 'messages' };
    throw new Rejection(errorIn(dialect, error, dialect.tooLong?.(needed, contextWindow)));
  }
  prompt.tokens = Math.min(prompt.tokens, contextWindow);
  // Caching is automatic, so any prefix may be read again.
  if (dialect.caches) for (const segment of prompt.segments) segment.breakpoint = '5m';
  return {
    request: { ...sent, model: model.snapshot, output_config: { effort: 'medium', ...sent.output_config } },
    model: { ...LOCAL_MODEL, id: model.id, minCacheTokens: MIN_CACHE_TOKENS },
    prompt,
    // A server that cuts the prompt also shifts its context to make room for the answer.
    contextWindow: dialect.overflow === 'cut' ? Number.POSITIVE_INFINITY : contextWindow,
    freeCacheWrites: model.version < 5.6,
  };
}
