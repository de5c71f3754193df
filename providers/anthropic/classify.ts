import { APIConnectionError, APIError } from '@anthropic-ai/sdk';
import { causesOf, codeOf, messageOf } from '../../core/errors.js';
import { NOT_THE_API, type Reply } from '../../schema/calls/reply.js';
import { Unsent } from '../unsent.js';

export interface ErrorContext {
  endpoint: string;
  model: string;
  /** Some servers quote the key in their errors. */
  redact(text: string): string;
}

/** What the SDK says of a streamed reply whose body was whole, and held no event. */
const NO_EVENTS = /without sending any chunks/;
const NO_HANDSHAKE = /CERT|^UNABLE_TO_|^ERR_SSL_(WRONG_VERSION|PACKET_LENGTH|UNSUPPORTED)/;
/** The codes of 400s that are about the account or the gateway, whatever the request holds. */
const ABOUT_ACCOUNT =
  /^(organization|parent_organization|workspace|user_profile|cmek|claude_code|inference_geo|ip_not|request_body_encoding|unsupported_charset)/;
const BUSY_STATUSES = [429, 502, 503, 529];
const BUSY_TYPES = ['rate_limit_error', 'overloaded_error'];

/** What an error from the SDK means for the record and for the job. Messages leave out request ids. */
export function classify(error: unknown, context: ErrorContext): Reply {
  if (NO_EVENTS.test(messageOf(error))) return NOT_THE_API;
  if (!(error instanceof APIError) || error instanceof APIConnectionError) {
    const causes = causesOf(error);
    const code = causes.map(codeOf).findLast((each) => each !== undefined);
    if (NO_HANDSHAKE.test(code ?? '')) {
      const message = `No secure connection could be made to ${context.endpoint} (${code}).`;
      const remedy =
        'Check that the address is https. Behind a proxy, name its certificate in NODE_EXTRA_CA_CERTS and run `stint down`. Then resume the job.';
      return { kind: 'blocked', reason: { code: 'tls', message, remedy } };
    }
    return causes.some((cause) => cause instanceof Unsent)
      ? { kind: 'busy', message: `cannot connect (${code})`, retryAfter: null }
      : {
          kind: 'broken',
          message: `the reply was cut off or unreadable${code === undefined ? '' : ` (${code})`}`,
          maybeBilled: true,
        };
  }

  // An error in the middle of a stream has a type but no status.
  const status: number | undefined = error.status;
  const said = context.redact(error.apiMessage ?? 'no explanation').slice(0, 500);
  const message = `${[status, error.type].filter(Boolean).join(' ')}: ${said}`;
  const blocked = blockage(status, error.errorCode, said, context);
  const maybeBilled = status === undefined || status === 504;
  if (blocked !== null) {
    const [code, cause, remedy] = blocked;
    return { kind: 'blocked', reason: { code, message: `${cause} (${message})`, remedy }, maybeBilled };
  }
  if (BUSY_STATUSES.includes(status ?? 0) || BUSY_TYPES.includes(error.type ?? '')) {
    const refusal = refusalOf(status, error.type, error.errorCode);
    const fromGateway = status === 502 || status === 503;
    return {
      kind: 'busy',
      message,
      retryAfter: retryAfter(error.headers),
      refusal,
      fromGateway,
      maybeBilled,
    };
  }
  const transient =
    status === undefined
      ? error.type !== 'invalid_request_error'
      : status >= 500 || status === 408 || status === 409;
  return { kind: transient ? 'broken' : 'rejected', message, maybeBilled };
}

/** Whether sending less would help. It would not with a gateway that is down, or a schema yet to be compiled. */
function refusalOf(
  status: number | undefined,
  type: string | null | undefined,
  code: string | null,
): 'rate' | 'ramp' | 'overload' | undefined {
  if (code === 'ramp_limit_exceeded') return 'ramp';
  if (code === 'schema_compilation_rate_limit_exceeded') return undefined;
  if (status === 429 || type === 'rate_limit_error') return 'rate';
  return status === 529 || type === 'overloaded_error' ? 'overload' : undefined;
}

type Blockage = [code: string, cause: string, remedy: string];

function blockage(
  status: number | undefined,
  code: string | null,
  said: string,
  context: ErrorContext,
): Blockage | null {
  if (status === 401) {
    return [
      'bad-key',
      `${context.endpoint} refused the key`,
      'Correct ANTHROPIC_API_KEY, then resume the job.',
    ];
  }
  if (status === 402 || (status === 400 && /credit balance is too low/i.test(said))) {
    return ['no-credit', 'The account has no credit', 'Add credit in the Console, then resume the job.'];
  }
  if (code?.endsWith('spend_limit_reached') || (status === 400 && /reached your specified/i.test(said))) {
    return [
      'spend-cap',
      'The account has reached its spend limit',
      'Raise it or wait for it to reset, then resume the job.',
    ];
  }
  if (status === 400 && ABOUT_ACCOUNT.test(code ?? '')) {
    const cause = `The account may make no calls, because of ${code}`;
    return [
      'account-refused',
      cause,
      'Settle that in the Console or with the provider, then resume the job.',
    ];
  }
  if (status === 403) {
    return ['forbidden', `The key may not use ${context.model}`, 'Use a key that may, then resume the job.'];
  }
  if (status === 404) {
    const cause = `${context.endpoint} does not know the model ${context.model}, or has no Messages API`;
    return ['unknown-model', cause, 'Run the job again with another --model or --endpoint.'];
  }
  if (status !== undefined && status >= 300 && status < 400) {
    return [
      'redirected',
      `${context.endpoint} redirects elsewhere`,
      'Run the job again with the final address as --endpoint.',
    ];
  }
  return null;
}

function retryAfter(headers: Headers | undefined): number | null {
  const value = headers?.get('retry-after') ?? '';
  const seconds = [
    Number.parseFloat(headers?.get('retry-after-ms') ?? '') / 1000,
    /^[\d.]+$/.test(value) ? Number(value) : (Date.parse(value) - Date.now()) / 1000,
  ].find(Number.isFinite);
  return seconds === undefined ? null : Math.max(0, seconds);
}
