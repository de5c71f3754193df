import type { EnvVariables } from '../../schema/calls/endpoint.js';
import { usageError } from '../errors.js';
import type { Env } from './settings.js';

/** Those of these variables that are set, trimmed. */
export function pickVariables(env: Env, names: string[]): EnvVariables {
  return Object.fromEntries(names.map((name) => [name, env[name]?.trim()]).filter(([, value]) => value));
}

/** Refuses a value that cannot be sent in a header, without showing it. */
export function requireHeaderValue(name: string, value: string): void {
  if (/^[\x20-\x7e]*$/.test(value)) return;
  throw usageError(
    'bad-key',
    `${name} holds a line break or a character outside ASCII.`,
    'Copy it again, with nothing around it.',
  );
}

/**
 * Hides variables while an SDK's client is made. A client would read them from this process and send them
 * to whatever endpoint it is for.
 */
export function withoutVariables<T>(names: RegExp, make: () => T): T {
  const hidden = Object.entries(process.env).filter(([name]) => names.test(name));
  for (const [name] of hidden) delete process.env[name];
  try {
    return make();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}
