/** What a failed call means for its record and for its job, whichever provider it went to. */

import { causesOf, codeOf } from '../core/errors.js';
import { clip } from '../core/text/clip.js';
import { oneLine } from '../core/text/markdown.js';
import type { RejectionCause, Reply } from '../schema/calls/reply.js';
import type { Provider } from './provider.js';
import { Unsent } from './transport.js';

/** An error response, as its provider has read it. */
export interface ApiFailure {
  /** Absent for an error in the middle of a stream. */
  status: number | undefined;
  type?: string | null;
  /** The endpoint's own words, which may be a gateway's HTML. */
  said: string;
  headers?: Headers;
  /** What the provider's own codes add to the status. */
  meaning?: BlockCode | 'rate' | 'ramp' | 'overload' | 'wait' | 'invalid' | RejectionCause;
}

export interface ErrorContext extends Pick<Provider, 'credentialsName' | 'urlVariable'> {
  endpoint: string;
  model: string;
  /** Some servers quote credentials in their errors. */
  secrets: string[];
  /** The endpoint as it was probably meant, if its path looks wrong for the protocol. */
  likelyEndpoint?: string;
  /** For a cloud: how to renew its credentials, and what its own errors mean, by their status and words. */
  cloud?: { logIn: string; meanings: [RegExp, ApiFailure['meaning']][] };
}

type Words = [cause: string, remedy: string];

/** The errors after which no call can succeed until a person acts, by the code that the job pauses with. */
const BLOCKS = {
  'bad-key': (context): Words => [
    `${context.endpoint} refused the key`,
    `Correct ${context.credentialsName}, then resume the job.`,
  ],
  'bad-credentials': ({ endpoint, cloud }): Words => [
    `The credentials for ${endpoint} are missing, wrong or expired`,
    `${cloud?.logIn}, then resume the job.`,
  ],
  'no-credit': (): Words => [
    'The account has no credit',
    'Add credit with the provider, then resume the job.',
  ],
  'spend-cap': (): Words => [
    'The account has reached its spend limit',
    'Raise it or wait for it to reset, then resume the job.',
  ],
  'account-refused': (): Words => [
    'The account may make no calls',
    'Settle that with the provider, then resume the job.',
  ],
  'no-workspace': (): Words => [
    'The key belongs to no one workspace',
    'Set ANTHROPIC_WORKSPACE_ID to the id of the workspace to bill, then resume the job.',
  ],
  forbidden: ({ model }): Words => [
    `The key may not use ${model}`,
    'Use a key that may, then resume the job.',
  ],
  'unknown-model': ({ endpoint, model }): Words => [
    `${endpoint} does not know the model ${model}, or does not serve this provider's API`,
    'Run the job again with another --model, --provider or --endpoint.',
  ],
  'wrong-path': (context): Words => [
    `${context.endpoint} has a /v1 too ${context.endpoint.endsWith('/v1') ? 'many' : 'few'} for this provider`,
    `Set ${context.urlVariable} to ${context.likelyEndpoint}, and run the job again with --endpoint ${context.likelyEndpoint}.`,
  ],
  redirected: ({ endpoint }): Words => [
    `${endpoint} redirects elsewhere`,
    'Run the job again with the final address as --endpoint.',
  ],
  proxy: (): Words => [
    'The proxy refused the connection',
    'Correct HTTPS_PROXY or NO_PROXY, then resume the job.',
  ],
} satisfies Record<string, (context: ErrorContext) => Words>;
type BlockCode = keyof typeof BLOCKS;

const BY_STATUS: Record<number, ApiFailure['meaning']> = {
  401: 'bad-key',
  402: 'no-credit',
  403: 'forbidden',
  404: 'unknown-model',
  407: 'proxy',
  413: 'too-long',
  429: 'rate',
  502: 'wait',
  503: 'wait',
  529: 'overload',
};

const TOO_LONG = /too long|context (size|length|window)/i;
const ABOUT_SCHEMA = /output_config|response_format|schema|grammar|extra inputs|unknown (field|param)/i;
const NO_HANDSHAKE = /CERT|^UNABLE_TO_|^ERR_SSL_(WRONG_VERSION|PACKET_LENGTH|UNSUPPORTED)/;

/** HTTP 200 from something else, such as a gateway's login page. No model worked on it. */
export const NOT_THE_API: Reply = {
  kind: 'broken',
  message: "the reply was HTTP 200 but not the API's",
  notTheApi: true,
};

export const LATE: Reply = { kind: 'late', message: 'no reply before the deadline', maybeBilled: true };

export function classifyResponse(failure: ApiFailure, context: ErrorContext): Reply {
  const { status, type, headers } = failure;
  const said = readable(failure.said, context.secrets);
  const message = `${[status, type].filter(Boolean).join(' ')}: ${said}`;
  const maybeBilled = status === undefined || status === 504;
  const meaning = failure.meaning ?? meaningOf(status ?? 0, said, context);
  switch (meaning) {
    case 'rate':
    case 'ramp':
    case 'overload':
    case 'wait': {
      const refusal = meaning === 'wait' ? undefined : meaning;
      const fromGateway = refusal === undefined && (status === 502 || status === 503);
      return { kind: 'busy', message, retryAfter: retryAfter(headers), refusal, fromGateway, maybeBilled };
    }
    case undefined:
      return { kind: 'broken', message, maybeBilled };
    case 'too-long':
    case 'schema':
      return { kind: 'rejected', message, cause: meaning, maybeBilled };
    case 'invalid': {
      const cause = TOO_LONG.test(said) ? 'too-long' : ABOUT_SCHEMA.test(said) ? 'schema' : undefined;
      return { kind: 'rejected', message, cause, maybeBilled };
    }
    default:
      return { ...blocked(meaning, message, context), maybeBilled };
  }
}

/** Undefined for an error that may pass by itself. */
function meaningOf(
  status: number,
  said: string,
  { likelyEndpoint, model, cloud }: ErrorContext,
): ApiFailure['meaning'] {
  const own = cloud?.meanings.find(([pattern]) => pattern.test(`${status} ${said}`));
  if (own !== undefined) return own[1];
  if ((status === 404 || status === 405) && likelyEndpoint !== undefined && !said.includes(model))
    return 'wrong-path';
  if (status >= 300 && status < 400) return 'redirected';
  const isInvalid = status >= 400 && status < 500 && status !== 408 && status !== 409;
  return BY_STATUS[status] ?? (isInvalid ? 'invalid' : undefined);
}

/** For a call that got no response, or only a part of one. */
export function classifyNetworkError(error: unknown, context: ErrorContext): Reply {
  const causes = causesOf(error);
  const code = causes.map(codeOf).findLast((each) => each !== undefined);
  if (NO_HANDSHAKE.test(code ?? '')) {
    const message = `No secure connection could be made to ${context.endpoint} (${code}).`;
    const remedy =
      'Check that the address is https. Behind a proxy, name its certificate in NODE_EXTRA_CA_CERTS and run `stint down`. Then resume the job.';
    return { kind: 'blocked', reason: { code: 'tls', message, remedy } };
  }
  if (code?.startsWith('PROXY_4')) return blocked('proxy', `HTTP ${code.slice(-3)}`, context);
  if (causes.some((cause) => cause instanceof Unsent))
    return { kind: 'busy', message: `cannot connect (${code})`, retryAfter: null };
  const message = `the reply was cut off or unreadable${code === undefined ? '' : ` (${code})`}`;
  return { kind: 'broken', message, maybeBilled: true };
}

function blocked(code: BlockCode, said: string, context: ErrorContext): Reply {
  const [cause, remedy] = BLOCKS[code](context);
  return { kind: 'blocked', reason: { code, message: `${cause} (${said})`, remedy } };
}

function readable(said: string, secrets: string[]): string {
  // A short key is a local server's placeholder, and would match innocent words.
  const safe = secrets.reduce(
    (text, secret) => (secret.length < 8 ? text : text.replaceAll(secret, '[key]')),
    said,
  );
  const text = /^\s*<(!doctype|\?xml|html|head|body|title|h1)\b/i.test(safe)
    ? safe.slice(0, 20_000).replace(/<(style|script)\b.*?<\/\1>|<[^<>]*>/gis, ' ')
    : safe;
  return clip(oneLine(text), 500) || 'no explanation';
}

function retryAfter(headers: Headers | undefined): number | null {
  const value = headers?.get('retry-after') ?? '';
  const seconds = [
    Number.parseFloat(headers?.get('retry-after-ms') ?? '') / 1000,
    /^[\d.]+$/.test(value) ? Number(value) : (Date.parse(value) - Date.now()) / 1000,
  ].find(Number.isFinite);
  return seconds === undefined ? null : Math.max(0, seconds);
}

/** Anything that the endpoint did other than what was asked. */
export class ProviderError extends Error {
  readonly reply: Reply;
  readonly status: number | undefined;
  readonly #hadNoEffect: boolean;

  constructor(reply: Reply, status?: number, { hadNoEffect = false } = {}) {
    super('message' in reply ? reply.message : 'reason' in reply ? reply.reason.message : reply.kind);
    this.reply = reply;
    this.status = status;
    this.#hadNoEffect = hadNoEffect;
  }

  /** There is no such route, or no such batch. */
  get isAbsent(): boolean {
    return [404, 405, 501].includes(this.status ?? 0);
  }

  /** The request certainly had no effect. A gateway's 5xx may hide one that went through. */
  get wasRefused(): boolean {
    if (this.#hadNoEffect) return true;
    if (this.status === undefined) return this.reply.kind === 'busy';
    return (this.status < 500 && this.status !== 408) || this.status === 501 || this.status === 529;
  }
}
