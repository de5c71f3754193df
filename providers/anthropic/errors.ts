import { APIConnectionError, APIError } from '@anthropic-ai/sdk';
import { messageOf } from '../../core/errors.js';
import type { Reply } from '../../schema/calls/reply.js';
import type { ApiFailure, ErrorContext } from '../errors.js';
import { classifyNetworkError, classifyResponse, NOT_THE_API } from '../errors.js';

/** What the SDK says of a streamed reply whose body was whole, and held no event. */
const NO_EVENTS = /without sending any chunks/;
/** The codes of 400s that are about the account or the gateway, whatever the request holds. */
const ABOUT_ACCOUNT =
  /^(organization|parent_organization|workspace|user_profile|cmek|claude_code|inference_geo|ip_not|request_body_encoding|unsupported_charset)/;

export function classify(error: unknown, context: ErrorContext): Reply {
  if (NO_EVENTS.test(messageOf(error))) return NOT_THE_API;
  if (!(error instanceof APIError) || error instanceof APIConnectionError)
    return classifyNetworkError(error, context);
  const { status, type, headers, errorCode } = error;
  // A body that is not the API's, such as a gateway's, is in `message`, after the status.
  const words = error.apiMessage ?? error.message.replace(/^\d+ (status code \(no body\))?/, '');
  const meaning = meaningOf(error, words);
  const said = meaning === 'account-refused' ? `${errorCode}: ${words}` : words;
  return classifyResponse({ status, type, said, headers, meaning }, context);
}

function meaningOf({ status, type, errorCode }: APIError, said: string): ApiFailure['meaning'] {
  if (errorCode?.endsWith('spend_limit_reached')) return 'spend-cap';
  if (errorCode === 'ramp_limit_exceeded') return 'ramp';
  if (errorCode === 'schema_compilation_rate_limit_exceeded') return 'wait';
  if (status === 400) {
    if (/credit balance is too low/i.test(said)) return 'no-credit';
    if (/reached your specified/i.test(said)) return 'spend-cap';
    if (/anthropic-workspace-id/i.test(said)) return 'no-workspace';
    if (ABOUT_ACCOUNT.test(errorCode ?? '')) return 'account-refused';
  }
  if (type === 'rate_limit_error') return 'rate';
  if (type === 'overloaded_error') return 'overload';
  return status === undefined && type === 'invalid_request_error' ? 'invalid' : undefined;
}
