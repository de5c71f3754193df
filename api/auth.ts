import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { usageError } from '../core/errors.js';
import { sha256 } from '../core/hash.js';

/** The operator's token, or else one that lasts as long as the process. */
export function tokenFrom(given: string | undefined): string {
  if (!given) return randomBytes(32).toString('base64url');
  if (/^[\x21-\x7e]{16,}$/.test(given)) return given;
  throw usageError(
    'bad-setting',
    'STINT_API_TOKEN must be at least 16 ASCII characters, with no spaces.',
    '`openssl rand -hex 32` makes one. Or unset it, and one is generated.',
  );
}

/** Hashes are compared, so that the time taken tells neither the token's length nor how much of it was right. */
export function requireToken(token: string): MiddlewareHandler {
  const wanted = sha256(token);
  return (c, next) => {
    const [, given] = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '') ?? [];
    if (timingSafeEqual(sha256(given ?? ''), wanted)) return next();
    c.header('WWW-Authenticate', 'Bearer realm="stint"');
    throw usageError(
      'unauthorized',
      given === undefined ? 'The request has no bearer token.' : 'The bearer token is wrong.',
      'Send "Authorization: Bearer <token>", with STINT_API_TOKEN or the token that `stint serve` printed.',
    );
  };
}
