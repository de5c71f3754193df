import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import type { AuthClient } from 'google-auth-library';
import { withoutVariables } from '../../core/environment/variables.js';
import type { Access } from '../../schema/calls/endpoint.js';
import type { Model } from '../../schema/calls/reply.js';
import { CLIENT_OPTIONS, messagesModel } from '../anthropic/send.js';
import { type Expiring, lookUpInThread, renewingModel } from '../cloud.js';
import type { ErrorContext } from '../errors.js';
import { secretsIn } from '../headers.js';
import type { Connection } from '../provider.js';
import { transportFor } from '../transport.js';
import { type GoogleToken, projectOf, regionOf, VARIABLE_NAMES } from './credentials.js';

const CLOUD: ErrorContext['cloud'] = {
  logIn: `Log in again with \`gcloud auth application-default login\`, or set ${VARIABLE_NAMES.credentialsName}`,
  meanings: [
    [/^401/, 'bad-credentials'],
    [/^403 .*billing/is, 'account-refused'],
  ],
};

export async function connect(access: Access): Promise<Connection> {
  const { endpoint: baseURL } = access;
  const env = access.credentials ?? {};
  const transport = await transportFor(access);
  const likelyEndpoint = /\/v\d/.test(new URL(baseURL).pathname) ? undefined : `${baseURL}/v1`;
  const context = { ...VARIABLE_NAMES, endpoint: baseURL, secrets: [], likelyEndpoint, cloud: CLOUD };

  async function logIn(): Promise<Expiring & { send: Model }> {
    const projectId = projectOf(env);
    if (projectId === undefined) throw new Error('ANTHROPIC_VERTEX_PROJECT_ID is not set');
    const { headers, expiresAt } = await lookUpInThread<GoogleToken>('vertex', access);
    // The SDK ignores its `accessToken` option, and asks a client only for these headers.
    const authClient = { getRequestHeaders: async () => new Headers(headers) } as AuthClient;
    const options = { ...CLIENT_OPTIONS, baseURL, projectId, region: regionOf(env) ?? 'global', authClient };
    const clientWith = (send: typeof fetch): AnthropicVertex =>
      withoutVariables(/^ANTHROPIC_/, () => new AnthropicVertex({ ...options, fetch: send }));
    const clients = { streaming: clientWith(transport.fetch), whole: clientWith(transport.fetchWhole) };
    return { expiresAt, send: messagesModel(clients, { ...context, secrets: secretsIn(headers) }) };
  }
  return { send: renewingModel(logIn, context) };
}
