import { proxyVariables } from '../core/environment/proxy.js';
import type { Env } from '../core/environment/settings.js';
import { StintError, usageError } from '../core/errors.js';
import { hasRecords, KINDS } from '../core/jobs/kinds.js';
import type { Access, ProviderName, Target } from '../schema/calls/endpoint.js';
import { providerSchema } from '../schema/calls/endpoint.js';
import type { JobKind } from '../schema/jobs/status.js';
import { DEFAULT_PROVIDER, providerOf } from './index.js';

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
      'Remove it from the URL, and give the key in the environment.',
    );
  }
  return parsed.origin + parsed.pathname.replace(/\/+$/, '');
}

/** What the environment has for a provider. Null if it names no endpoint. Throws if a variable is malformed. */
export function accessFrom(env: Env, provider: ProviderName = DEFAULT_PROVIDER): Access | null {
  const { urlVariable, defaultEndpoint, credentialsFrom } = providerOf({ provider });
  const url = env[urlVariable]?.trim() || defaultEndpoint(env);
  if (url === null) return null;
  const endpoint = normaliseEndpoint(url, urlVariable);
  return { provider, endpoint, credentials: credentialsFrom(env, endpoint), proxy: proxyVariables(env) };
}

export function requireAccess(env: Env, provider?: ProviderName): Access {
  const access = accessFrom(env, provider);
  if (access !== null) return access;
  throw usageError(
    'no-key',
    `--provider ${provider} is not set up.`,
    `Set ${providerOf({ provider }).credentialsName}.`,
  );
}

/**
 * What a worker should be given. The variables of another provider may be meant for other programs, so a
 * fault in them is reported only when a job names that provider.
 */
export function allAccess(env: Env): Access[] {
  const all = providerSchema.options.flatMap((provider) => {
    try {
      return accessFrom(env, provider) ?? [];
    } catch (error) {
      if (provider === DEFAULT_PROVIDER || !(error instanceof StintError)) throw error;
      return [];
    }
  });
  return all.filter(({ credentials, proxy }) => credentials !== null || Object.keys(proxy).length > 0);
}

export function hasKeyFor(env: Env, target: Target): boolean {
  const access = accessFrom(env, target.provider);
  return access?.endpoint === target.endpoint && access.credentials !== null;
}

/** What to set so that a worker gets credentials for this endpoint. */
export function credentialsAdvice(target: Target): string {
  const { credentialsName, urlVariable, isHosted } = providerOf(target);
  return isHosted(target.endpoint)
    ? credentialsName
    : `${credentialsName} and ${urlVariable}=${target.endpoint}`;
}

export function noKeyError(target: Target, kind: JobKind): StintError {
  const choices = [
    `set ${credentialsAdvice(target)}`,
    `use a local server: set ${providerOf(target).urlVariable}, and name its model with --model`,
    `name another provider with --provider: ${providerSchema.options.join(', ')}`,
    ...(hasRecords(KINDS[kind])
      ? ['add --model extractive, the built-in summariser, which picks a sentence and needs no model']
      : []),
  ];
  return usageError(
    'no-key',
    `There is no API key for ${target.endpoint}.`,
    ['Choose one:', ...choices].join('\n  - '),
  );
}
