import type { Env } from '../../core/environment/settings.js';
import { pickVariables, requireHeaderValue } from '../../core/environment/variables.js';
import type { EnvVariables } from '../../schema/calls/endpoint.js';
import { customHeaders } from '../headers.js';

const KEY = 'OPENAI_API_KEY';
const ORGANISATION = 'OPENAI_ORG_ID';
const PROJECT = 'OPENAI_PROJECT_ID';
const HEADERS = 'OPENAI_CUSTOM_HEADERS';

export const OPENAI_ENDPOINT = 'https://api.openai.com/v1';
export const VARIABLE_NAMES = { urlVariable: 'OPENAI_BASE_URL', credentialsName: KEY };

export const isOpenAi = (endpoint: string): boolean =>
  /^https:\/\/(\w+\.)?api\.openai\.com(\/|$)/.test(endpoint);
export const isOpenRouter = (endpoint: string): boolean => /^https:\/\/openrouter\.ai(\/|$)/.test(endpoint);

export function isHosted(endpoint: string): boolean {
  const isGemini = /^https:\/\/generativelanguage\.googleapis\.com(\/|$)/.test(endpoint);
  return isOpenAi(endpoint) || isOpenRouter(endpoint) || isGemini;
}

/** A gateway may want only a header. A hosted service wants a key. */
export function credentialsFrom(env: Env, endpoint: string): EnvVariables | null {
  const found = pickVariables(env, [KEY, ORGANISATION, PROJECT, HEADERS]);
  for (const name of [KEY, ORGANISATION, PROJECT]) requireHeaderValue(name, found[name] ?? '');
  customHeaders(HEADERS, found[HEADERS]);
  return KEY in found || (HEADERS in found && !isHosted(endpoint)) ? found : null;
}

export function clientOptionsOf(credentials: EnvVariables | null): {
  apiKey: string;
  organization?: string;
  project?: string;
  defaultHeaders: EnvVariables;
} {
  return {
    // The SDK refuses to start without a key, which a local server ignores.
    apiKey: credentials?.[KEY] ?? 'none',
    organization: credentials?.[ORGANISATION],
    project: credentials?.[PROJECT],
    defaultHeaders: customHeaders(HEADERS, credentials?.[HEADERS]),
  };
}
