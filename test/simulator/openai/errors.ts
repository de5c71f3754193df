import type { ErrorName, ErrorReply } from '../errors.js';
import type { Dialect } from './dialects.js';

type Equivalent = [status: number, type: string, code: string | null, message?: string];

const INVALID = 'invalid_request_error';
const QUOTA = 'insufficient_quota';
const NO_QUOTA: Equivalent = [
  429,
  QUOTA,
  QUOTA,
  'You exceeded your current quota, please check your plan and billing details.',
];

const EQUIVALENTS: Partial<Record<ErrorName, Equivalent>> = {
  promptTooLong: [
    400,
    INVALID,
    'context_length_exceeded',
    "This model's maximum context length was exceeded.",
  ],
  authentication: [401, INVALID, 'invalid_api_key', 'Incorrect API key provided.'],
  noCredit: NO_QUOTA,
  billing: [429, QUOTA, 'credit_balance_exhausted', 'You have no credits remaining.'],
  ownSpendLimit: [429, QUOTA, 'project_spend_limit_exceeded', 'Your project has reached its spend limit.'],
  spendCap: [429, QUOTA, 'organization_usage_limit_exceeded'],
  contractCap: [429, QUOTA, 'organization_spend_limit_exceeded'],
  rateLimit: [429, 'requests', 'rate_limit_exceeded'],
  schemaCompilation: [429, 'requests', 'rate_limit_exceeded'],
  ramp: [429, 'rate_limit_error', 'slow_down'],
  overloaded: [503, 'service_unavailable_error', 'server_is_overloaded', 'The server is overloaded.'],
};

/** OpenAI's version of an error, from which each dialect makes its own. */
export interface ChatError {
  status: number;
  message: string;
  type: string;
  param: string | null;
  code: string | null;
}

function chatErrorOf(error: ErrorReply): ChatError {
  const plain: Equivalent = [
    error.status,
    error.status < 500 ? INVALID : 'server_error',
    error.errorCode ?? null,
  ];
  const [status, type, code, message = error.message] = EQUIVALENTS[error.name as ErrorName] ?? plain;
  const isOverTokens = type === 'requests' && /tokens per min/.test(message);
  return { status, message, type: isOverTokens ? 'tokens' : type, param: error.param ?? null, code };
}

export function isOutOfQuota(error: ChatError): boolean {
  return error.type === QUOTA;
}

/** One of Anthropic's errors as the dialect sends it. */
export function errorIn(dialect: Dialect, error: ErrorReply, ownWords?: string): ErrorReply {
  const chatError = chatErrorOf(error);
  const usualWords = error.name === 'promptTooLong' ? dialect.tooLong?.(1_000_001, 1_000_000) : undefined;
  const message = ownWords ?? usualWords ?? chatError.message;
  const [status, body] = dialect.error({ ...chatError, message });
  return { ...error, status, message, body: JSON.stringify(body) };
}
