/** Every failure has one form, `{error: {code, message, remedy}}`, which is also that of `--json`. */
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { z } from 'zod';
import { isOutage, withoutQuery } from '../client/session.js';
import { StintError, serviceError, usageError } from '../core/errors.js';
import type { Reason } from '../schema/jobs/status.js';

/** Any other error that the caller can fix is a 422, and any other that it cannot is a 500. */
const CODES: [ContentfulStatusCode, string[]][] = [
  [400, ['bad-request']],
  [401, ['unauthorized']],
  [403, ['no-root', 'outside-root']],
  [
    404,
    [
      'no-window',
      ...['route', 'job', 'revision', 'step', 'record', 'group', 'turn', 'call'].map(
        (what) => `no-such-${what}`,
      ),
    ],
  ],
  [405, ['wrong-method']],
  [408, ['too-slow']],
  [
    409,
    [
      'key-reused',
      'wrong-kind',
      'sample',
      'no-held-call',
      'no-such-question',
      'workspace-taken',
      'job-complete',
      'job-ended',
      'not-begun',
      'step-not-started',
      'not-deleted',
      'rewriting',
    ],
  ],
  [413, ['too-large']],
  [415, ['wrong-media-type']],
  [431, ['headers-too-large']],
  // The operator's to fix, though the command calls some of them usage errors.
  [500, ['out-not-folder', 'out-not-writable']],
  [503, ['unavailable', 'temporal-unreachable', 'ledger-gone', 'no-key', 'no-worker']],
  [507, ['disk-full']],
];

export const SEE_OPENAPI = '/openapi.json describes every route and body.';

export function badRequest(message: string, remedy = SEE_OPENAPI): StintError {
  return usageError('bad-request', message, remedy);
}

export function invalid({ issues }: z.ZodError, whole: string): StintError {
  const problems = issues.slice(0, 10).map(({ path, message }) => `${path.join('.') || whole}: ${message}`);
  return badRequest(problems.join('\n'));
}

export function wrongMediaType(wanted: string): StintError {
  return usageError('wrong-media-type', `The body must be ${wanted}.`, 'Set the Content-Type header.');
}

export function unavailable(message: string): StintError {
  return serviceError('unavailable', message, 'Try again shortly. /readyz says when the server is ready.');
}

/** An error that was not foreseen is not repeated to the caller, since it may quote anything. */
export function explain(thrown: unknown): { status: ContentfulStatusCode; body: { error: Reason } } {
  const { kind, code, message, remedy } = known(withoutQuery(thrown));
  const [status = kind === 'usage' ? 422 : 500] = CODES.find(([, codes]) => codes.includes(code)) ?? [];
  return { status, body: { error: { code, message, remedy } } };
}

function known(thrown: unknown): StintError {
  if (thrown instanceof StintError) return thrown;
  if (thrown instanceof HTTPException && thrown.status === 415) return wrongMediaType('application/json');
  if (thrown instanceof HTTPException && thrown.status === 400) return badRequest('The body is not JSON.');
  if (isOutage(thrown)) return unavailable('Postgres is not answering.');
  return serviceError('internal', 'The server failed.', "The server's log has the cause.");
}
