import { type ErrorReply, errors } from '../errors.js';
import { googleError } from '../vertex/errors.js';
import { type ChatError, isOutOfQuota } from './errors.js';

/** How one server's Chat Completions differs from another's. */
export interface Dialect {
  /** OpenAI itself: its models, its rules for each, its rate headers and its batches. */
  isOpenAi?: boolean;
  /** Unknown fields are an error. The others ignore them. */
  isStrict?: boolean;
  /** Default: required. An optional key is checked only against the `keys` option. */
  key?: 'optional' | 'ignored';
  /** Ignores `max_completion_tokens`. */
  onlyMaxTokens?: boolean;
  contextWindow?: number;
  /** Default: a prompt over the context is refused. `with output` counts the output limit as well. */
  overflow?: 'cut' | 'with output';
  /** Its words for a prompt that is too long. */
  tooLong?(tokens: number, most: number): string;
  caches?: boolean;
  /** Where a message holds the text of its reasoning. */
  reasoningField?: string;
  /** Content without text is null. Default: only beside a tool call or a refusal. */
  emptyContent?: null | '';
  /** Where a message that calls tools is signed. The signature must come back. */
  signs?: 'reasoning_details' | 'extra_content';
  /** The finish reason beside tool calls. Default: `tool_calls`. */
  toolFinish?: string;
  /** `completion_tokens` leaves out the reasoning, which only `total_tokens` shows. */
  hidesReasoningTokens?: boolean;
  /** Reports the cost and the upstream's finish reason, and a late error inside a 200. */
  isRouter?: boolean;
  error(error: ChatError): [status: number, body: object];
  /** Default: its error for a 404. */
  noRoute?: ErrorReply;
}

const isTooLong = (error: ChatError): boolean => error.code === 'context_length_exceeded';

const openai: Dialect = {
  isOpenAi: true,
  isStrict: true,
  caches: true,
  tooLong: (tokens, most) =>
    `This model's maximum context length is ${most} tokens. However, your messages resulted in ${tokens} tokens.`,
  error: ({ status, ...error }) => [status, { error }],
};

const ollama: Dialect = {
  key: 'ignored',
  onlyMaxTokens: true,
  contextWindow: 4096,
  overflow: 'cut',
  reasoningField: 'reasoning',
  emptyContent: '',
  error: ({ status, message, type }) => [
    status,
    { error: { message, type: status === 400 ? type : 'api_error', param: null, code: null } },
  ],
  noRoute: errors.page(404, '404 page not found'),
};

const LLAMACPP_TYPES: Record<number, string> = {
  401: 'authentication_error',
  404: 'not_found_error',
  503: 'unavailable_error',
};

const llamacpp: Dialect = {
  key: 'optional',
  reasoningField: 'reasoning_content',
  emptyContent: '',
  tooLong: (tokens, most) => `request (${tokens} tokens) exceeds the available context size (${most} tokens)`,
  error(error) {
    const { status } = error;
    const type = isTooLong(error) ? 'exceed_context_size_error' : (LLAMACPP_TYPES[status] ?? error.type);
    return [
      status,
      { error: { code: status, message: status === 503 ? 'Loading model' : error.message, type } },
    ];
  },
};

const VLLM_TYPES: Record<number, string> = { 400: 'BadRequestError', 404: 'NotFoundError' };

const vllm: Dialect = {
  key: 'optional',
  overflow: 'with output',
  reasoningField: 'reasoning',
  emptyContent: null,
  tooLong: (tokens, most) =>
    `This model's maximum context length is ${most} tokens. However, you requested ${tokens} tokens.`,
  error({ status, message, param }) {
    const type = VLLM_TYPES[status] ?? 'InternalServerError';
    return [status, { error: status === 401 ? 'Unauthorized' : { message, type, param, code: status } }];
  },
  noRoute: { ...errors.notFound(), body: '{"detail":"Not Found"}' },
};

const openrouter: Dialect = {
  isRouter: true,
  caches: true,
  overflow: 'with output',
  reasoningField: 'reasoning',
  signs: 'reasoning_details',
  tooLong: (tokens, most) =>
    `This endpoint's maximum context length is ${most} tokens. However, you requested about ${tokens} tokens.`,
  error(error) {
    const [code, message] = isOutOfQuota(error)
      ? [402, 'Insufficient credits.']
      : [error.status, error.message];
    return [code, { error: { code, message } }];
  },
};

const gemini: Dialect = {
  isStrict: true,
  contextWindow: 1_048_576,
  signs: 'extra_content',
  toolFinish: 'stop',
  hidesReasoningTokens: true,
  tooLong: (tokens, most) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${most}).`,
  error({ status, message }) {
    if (status === 401) return [400, [googleError(400, 'API key not valid. Please pass a valid API key.')]];
    return [status, [googleError(status, message)]];
  },
};

export const DIALECTS = { openai, ollama, llamacpp, vllm, openrouter, gemini };
export type DialectName = keyof typeof DIALECTS;
