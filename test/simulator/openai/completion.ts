/** From a message to the same reply as a chat completion, whole or in chunks. */
import type { Message } from '@anthropic-ai/sdk/resources/messages';
import { pieces } from '../anthropic/events.js';
import { digest } from '../digest.js';
import type { ErrorReply } from '../errors.js';
import { listOf } from '../json-schema.js';
import type { Dialect } from './dialects.js';

const REASONING = 'Working out what the request asks for.';
/** What the router charges for a token, cached or not. */
const DOLLARS = { prompt: 2e-6, completion: 8e-6 };

const FINISH_REASONS: Record<string, string> = {
  end_turn: 'stop',
  stop_sequence: 'stop',
  refusal: 'stop',
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
};

export function signatureOf(toolCallId: string): string {
  return digest(`signature ${toolCallId}`);
}

function finishOf({ stop_reason: stop }: Message, dialect: Dialect): object {
  let reason = FINISH_REASONS[String(stop)] ?? stop;
  if (stop === 'tool_use') reason = dialect.toolFinish ?? 'tool_calls';
  if (stop === 'refusal' && !dialect.isOpenAi) reason = 'content_filter';
  return { finish_reason: reason, native_finish_reason: dialect.isRouter ? stop : undefined };
}

function toolCallsOf({ content, stop_reason }: Message, { signs }: Dialect) {
  return content
    .filter((block) => block.type === 'tool_use')
    .map((block, index) => {
      // A script gives a string to send arguments that are not JSON.
      const whole = typeof block.input === 'string' ? block.input : JSON.stringify(block.input);
      const isCut = stop_reason === 'max_tokens' && block === content.at(-1);
      const isSigned = signs === 'extra_content' && index === 0;
      return {
        id: block.id,
        type: 'function',
        function: { name: block.name, arguments: isCut ? whole.slice(0, -1) : whole },
        extra_content: isSigned ? { google: { thought_signature: signatureOf(block.id) } } : undefined,
      };
    });
}

function messageOf(message: Message, dialect: Dialect) {
  const { isOpenAi, reasoningField, emptyContent, signs } = dialect;
  const text = message.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  const calls = toolCallsOf(message, dialect);
  const refusal = isOpenAi && message.stop_reason === 'refusal' ? "I can't help with that." : null;
  const usualEmpty = calls.length > 0 || refusal ? null : '';
  const hasReasoned = message.content.some((block) => block.type === 'thinking');
  const signed = signs === 'reasoning_details' ? calls[0] : undefined;
  return {
    role: 'assistant',
    ...(reasoningField && hasReasoned && { [reasoningField]: REASONING }),
    reasoning_details: signed && [
      { type: 'reasoning.encrypted', data: signatureOf(signed.id), id: signed.id, index: 0 },
    ],
    content: text || (emptyContent === undefined ? usualEmpty : emptyContent),
    refusal: isOpenAi ? refusal : undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function usageOf({ usage }: Message, dialect: Dialect): object {
  const cached = usage.cache_read_input_tokens ?? 0;
  const written = usage.cache_creation_input_tokens ?? 0;
  const reasoning = usage.output_tokens_details?.thinking_tokens ?? 0;
  const prompt = usage.input_tokens + cached + written;
  return {
    prompt_tokens: prompt,
    completion_tokens: usage.output_tokens - (dialect.hidesReasoningTokens ? reasoning : 0),
    total_tokens: prompt + usage.output_tokens,
    ...(dialect.caches && {
      prompt_tokens_details: { cached_tokens: cached, cache_write_tokens: written || undefined },
      completion_tokens_details: { reasoning_tokens: reasoning },
    }),
    cost: dialect.isRouter ? prompt * DOLLARS.prompt + usage.output_tokens * DOLLARS.completion : undefined,
  };
}

function headOf({ id, model }: Message, object: string): object {
  return { id: id.replace('msg_', 'chatcmpl-'), object, created: Math.floor(Date.now() / 1000), model };
}

export function completionOf(message: Message, dialect: Dialect): object {
  return {
    ...headOf(message, 'chat.completion'),
    choices: [
      { index: 0, message: messageOf(message, dialect), logprobs: null, ...finishOf(message, dialect) },
    ],
    usage: usageOf(message, dialect),
  };
}

function deltasOf(message: Message, dialect: Dialect): object[] {
  const { content, refusal, tool_calls = [], ...opening } = messageOf(message, dialect);
  return [
    { ...opening, content: content === null ? null : '' },
    ...pieces(content ?? '').map((piece) => ({ content: piece })),
    ...pieces(refusal ?? '').map((piece) => ({ refusal: piece })),
    ...tool_calls.flatMap((call, index) => [
      { tool_calls: [{ index, ...call, function: { ...call.function, arguments: '' } }] },
      ...pieces(call.function.arguments).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ];
}

function chunk(message: Message, choice: object | undefined, rest?: object): string {
  const choices = choice ? [{ index: 0, delta: {}, finish_reason: null, ...choice }] : [];
  return `data: ${JSON.stringify({ ...headOf(message, 'chat.completion.chunk'), choices, ...rest })}\n\n`;
}

export function streamOf(message: Message, dialect: Dialect, withUsage: boolean): string {
  const pending = withUsage ? { usage: null } : undefined;
  return [
    dialect.isRouter ? ': OPENROUTER PROCESSING\n\n' : '',
    ...deltasOf(message, dialect).map((delta) => chunk(message, { delta }, pending)),
    chunk(message, finishOf(message, dialect), pending),
    withUsage ? chunk(message, undefined, { usage: usageOf(message, dialect) }) : '',
    'data: [DONE]\n\n',
  ].join('');
}

export function brokenStreamOf(message: Message, dialect: Dialect, error?: ErrorReply): string {
  const opening = deltasOf(message, dialect)
    .slice(0, 2)
    .map((delta) => chunk(message, { delta }))
    .join('');
  if (!error) return opening;
  const isPage = error.headers['content-type'] !== undefined;
  const [body] = isPage ? [{ error: { message: error.message } }] : listOf(JSON.parse(error.body ?? '{}'));
  return (
    opening +
    (dialect.isRouter
      ? chunk(message, { finish_reason: 'error' }, body as object)
      : `data: ${JSON.stringify(body)}\n\n`)
  );
}
