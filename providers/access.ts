import { usageError } from '../core/errors.js';
import type { Access } from '../schema/calls/endpoint.js';
import { ANTHROPIC_ENDPOINT } from '../schema/calls/endpoint.js';

/** One spelling per endpoint, since keys and answers are filed under it. */
export function normaliseEndpoint(url: string, setting: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : null;
  if (parsed === null || !/^https?:$/.test(parsed.protocol)) {
    throw usageError(
      'bad-endpoint',
      `${setting} is not an http or https URL.`,
      'Write it with its scheme, such as http://127.0.0.1:8080.',
    );
  }
  if (parsed.username !== '' || parsed.password !== '' || parsed.search !== '') {
    throw usageError(
      'bad-endpoint',
      `${setting} holds a user name, password or query, and a job's endpoint is stored in the ledger.`,
      'Remove it from the URL, and pass the key in ANTHROPIC_API_KEY.',
    );
  }
  return parsed.origin + parsed.pathname.replace(/\/+$/, '');
}

export function accessFrom(env: Record<string, string | undefined>): Access {
  const url = env.ANTHROPIC_BASE_URL?.trim();
  const key = env.ANTHROPIC_API_KEY?.trim() || null;
  if (key !== null && !/^[\x20-\x7e]+$/.test(key)) {
    throw usageError(
      'bad-key',
      'ANTHROPIC_API_KEY holds a line break or a character outside ASCII.',
      'Copy the key again, with nothing around it.',
    );
  }
  return { endpoint: url ? normaliseEndpoint(url, 'ANTHROPIC_BASE_URL') : ANTHROPIC_ENDPOINT, key };
}
