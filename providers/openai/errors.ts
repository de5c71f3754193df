import { APIConnectionError, APIError } from 'openai';
import { isObject } from '../../core/json.js';
import { NO_USAGE, type Reply } from '../../schema/calls/reply.js';
import type { ApiFailure, ErrorContext } from '../errors.js';
import { classifyNetworkError, classifyResponse } from '../errors.js';

/** The first that matches an error's code, type and message decides. */
const MEANINGS: [RegExp, ApiFailure['meaning']][] = [
  [/\b(\w+_(spend|usage)_limit_exceeded|billing_hard_limit_reached)\b/, 'spend-cap'],
  [/\b(insufficient_quota|credit_balance_exhausted)\b/, 'no-credit'],
  [/\bslow_down\b/, 'ramp'],
  [/\bserver_is_overloaded\b/, 'overload'],
  [/\b(context_length_exceeded|exceed_context_size_error)\b|input token count.*exceeds/, 'too-long'],
  [/API key (not valid|expired)/, 'bad-key'],
  // llama.cpp, Ollama and OpenRouter, for a model that cannot see. They answer 500 or 404, as if all calls would fail.
  [
    /image input is not supported|unsupported content\[\]\.type|missing data required for image|support image input/,
    'invalid',
  ],
];

/** A reasoning model that uses up a small limit before it writes anything gets a 400 in place of a reply. */
const OUT_OF_TOKENS = /^Could not finish the message because max_tokens/;

export function classify(error: unknown, context: ErrorContext): Reply {
  if (!(error instanceof APIError) || error instanceof APIConnectionError)
    return classifyNetworkError(error, context);
  // A body that is not JSON, such as a gateway's page, is in `message`, after the status.
  const body = error.error ?? error.message.replace(/^\d+ (status code \(no body\))?/, '');
  const reply = classifyError(body, { status: error.status, headers: error.headers }, context);
  return error.status === undefined ? { ...reply, maybeBilled: true } : reply;
}

/** `error` is the member of that name in a body. Inside a 200 or a stream, its code may be the real status. */
export function classifyError(
  error: unknown,
  response: Pick<ApiFailure, 'status' | 'headers'>,
  context: ErrorContext,
): Reply {
  const { code, type, message, detail } = isObject(error) ? error : {};
  const words = message ?? detail ?? error;
  const said = typeof words === 'string' ? words : JSON.stringify(words);
  const status = response.status ?? (typeof code === 'number' ? code : undefined);
  if (OUT_OF_TOKENS.test(said))
    return { kind: 'completion', text: '', content: [], stopReason: 'max_tokens', usage: NO_USAGE };
  const failure = { ...response, status, said, type: typeof type === 'string' ? type : null };
  // The request is larger than a whole minute's tokens, so no wait will let it through.
  if (status === 429 && said.startsWith('Request too large'))
    return classifyResponse(
      { ...failure, said: `${said}; lower --window-tokens or --max-tokens`, meaning: 'invalid' },
      context,
    );
  const meaning = MEANINGS.find(([pattern]) => pattern.test(`${code} ${type} ${said}`))?.[1];
  return classifyResponse({ ...failure, meaning }, context);
}

/** OpenRouter sends its 200 before the model has run, so a failure comes inside it. */
export function errorInside(body: unknown, context: ErrorContext): Reply | null {
  if (!isObject(body)) return null;
  const choice = Array.isArray(body.choices) && isObject(body.choices[0]) ? body.choices[0] : undefined;
  const error = body.error ?? choice?.error ?? (choice?.finish_reason === 'error' && 'the model failed');
  if (!error) return null;
  return { ...classifyError(error, { status: undefined }, context), maybeBilled: choice !== undefined };
}
