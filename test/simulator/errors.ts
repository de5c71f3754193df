export type HeaderMap = Record<string, string>;

export interface ErrorReply {
  kind: 'error';
  status: number;
  type: string;
  message: string;
  errorCode?: string;
  headers: HeaderMap;
  /** Which of `errors` it is, by which another protocol finds its equivalent. */
  name?: string;
  /** The field at fault, for protocols that say. */
  param?: string;
  /** Sent as it is, in place of Anthropic's envelope. */
  body?: string;
}

interface ErrorOptions {
  message?: string;
  errorCode?: string;
  /** Seconds. Without it there is no `retry-after` header. */
  retryAfter?: number;
  headers?: HeaderMap;
}

const TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  409: 'conflict_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

function http(status: number, options: ErrorOptions = {}): ErrorReply {
  const { message = `HTTP ${status}`, errorCode, retryAfter } = options;
  const headers = { ...options.headers };
  if (retryAfter !== undefined) headers['retry-after'] = String(retryAfter);
  return { kind: 'error', status, type: TYPES[status] ?? 'api_error', message, errorCode, headers };
}

function preset(status: number, message: string, errorCode?: string): (options?: ErrorOptions) => ErrorReply {
  return (options) => http(status, { message, errorCode, ...options });
}

const PRESETS = {
  invalidRequest: preset(400, 'The request is invalid.'),
  promptTooLong: preset(400, 'prompt is too long: 1000001 tokens > 1000000 maximum'),
  noCredit: preset(400, 'Your credit balance is too low to access the Anthropic API.'),
  ownSpendLimit: preset(400, 'You have reached your specified API usage limits.'),
  authentication: preset(401, 'invalid x-api-key'),
  billing: preset(402, 'There is a problem with your billing details.'),
  permission: preset(403, 'Your API key does not have permission to use this resource.'),
  notFound: preset(404, 'Not found'),
  conflict: preset(409, 'The request conflicts with the current state of the resource.'),
  tooLarge: preset(413, 'Request exceeds the maximum allowed number of bytes.'),
  rateLimit: preset(429, 'This request would exceed the rate limit for your organization.'),
  spendCap: preset(
    429,
    'Your organization has reached its monthly spend cap.',
    'enforced_spend_limit_reached',
  ),
  contractCap: preset(
    429,
    'Your organization has reached its contract spend cap.',
    'contract_spend_limit_reached',
  ),
  ramp: preset(429, 'Your usage grew too quickly. Increase it gradually.', 'ramp_limit_exceeded'),
  schemaCompilation: preset(
    429,
    'Too many new schemas were compiled.',
    'schema_compilation_rate_limit_exceeded',
  ),
  server: preset(500, 'Internal server error'),
  timeout: preset(504, 'The request timed out.'),
  overloaded: preset(529, 'Overloaded'),
};

export type ErrorName = keyof typeof PRESETS;

const named = Object.fromEntries(
  Object.entries(PRESETS).map(([name, make]) => [
    name,
    (options?: ErrorOptions) => ({ ...make(options), name }),
  ]),
) as Record<ErrorName, (options?: ErrorOptions) => ErrorReply>;

/** An error from something in front of the API, which is the same in every protocol: HTML or plain text. */
function page(status: number, body: string): ErrorReply {
  const headers = { 'content-type': body.startsWith('<') ? 'text/html' : 'text/plain' };
  return { ...http(status, { message: body, headers }), body };
}

/** Replies for each HTTP error of the API, such as `errors.overloaded({ retryAfter: 2 })`. */
export const errors = { http, page, ...named };

export function errorBody(error: ErrorReply, requestId: string | null): object {
  const details = error.errorCode === undefined ? undefined : { error_code: error.errorCode };
  return {
    type: 'error',
    error: { type: error.type, message: error.message, details },
    request_id: requestId,
  };
}

/** Thrown by any check, and sent as the reply by whichever route ran it. */
export class Rejection extends Error {
  readonly reply: ErrorReply;

  constructor(reply: ErrorReply) {
    super(reply.message);
    this.reply = reply;
  }
}

export function invalid(message: string, param?: string, errorCode?: string): never {
  throw new Rejection({ ...errors.invalidRequest({ message, errorCode }), param });
}

export function notFound(message: string): never {
  throw new Rejection(errors.notFound({ message }));
}
