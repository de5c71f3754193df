import type { Env } from '../../core/environment/settings.js';
import { pickVariables, requireHeaderValue } from '../../core/environment/variables.js';
import type { EnvVariables } from '../../schema/calls/endpoint.js';
import { customHeaders, secretsIn } from '../headers.js';

const KEY = 'ANTHROPIC_API_KEY';
const TOKEN = 'ANTHROPIC_AUTH_TOKEN';
const WORKSPACE = 'ANTHROPIC_WORKSPACE_ID';
const HEADERS = 'ANTHROPIC_CUSTOM_HEADERS';

export const ANTHROPIC_ENDPOINT = 'https://api.anthropic.com';
export const VARIABLE_NAMES = { urlVariable: 'ANTHROPIC_BASE_URL', credentialsName: KEY };

/** A gateway may want only a header. Anthropic's own endpoint wants a key or a token. */
export function credentialsFrom(env: Env, endpoint: string): EnvVariables | null {
  const found = pickVariables(env, [KEY, TOKEN, WORKSPACE, HEADERS]);
  for (const name of [KEY, TOKEN, WORKSPACE]) requireHeaderValue(name, found[name] ?? '');
  customHeaders(HEADERS, found[HEADERS]);
  // A token that is set beside a key is most likely a gateway's.
  if (endpoint === ANTHROPIC_ENDPOINT && KEY in found) delete found[TOKEN];
  return KEY in found || TOKEN in found || (HEADERS in found && endpoint !== ANTHROPIC_ENDPOINT)
    ? found
    : null;
}

/** The SDK's options for these credentials, and the values that no message may show. */
export function authenticationOf(credentials: EnvVariables | null): {
  options: { apiKey?: string; authToken?: string; defaultHeaders: EnvVariables };
  secrets: string[];
} {
  const { [KEY]: key, [TOKEN]: token, [WORKSPACE]: workspace, [HEADERS]: lines } = credentials ?? {};
  const defaultHeaders = {
    ...(token && key && { 'x-api-key': key }),
    ...(workspace && { 'anthropic-workspace-id': workspace }),
    ...customHeaders(HEADERS, lines),
  };
  return {
    // Without a key the SDK would look for other credentials on this machine.
    options: { ...(token ? { authToken: token } : { apiKey: key ?? 'none' }), defaultHeaders },
    secrets: [key ?? '', token ?? '', ...secretsIn(defaultHeaders)],
  };
}
