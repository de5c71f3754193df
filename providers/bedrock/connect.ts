import { AnthropicBedrockMantle } from '@anthropic-ai/bedrock-sdk/mantle-client';
import { requireHeaderValue, withoutVariables } from '../../core/environment/variables.js';
import type { Access } from '../../schema/calls/endpoint.js';
import type { Model } from '../../schema/calls/reply.js';
import { CLIENT_OPTIONS, messagesModel } from '../anthropic/send.js';
import { type Expiring, lookUpInThread, renewingModel } from '../cloud.js';
import type { ErrorContext } from '../errors.js';
import type { Connection } from '../provider.js';
import { transportFor } from '../transport.js';
import { type AwsCredentials, credentialsIn, regionOf, VARIABLE_NAMES } from './credentials.js';

const CLOUD: ErrorContext['cloud'] = {
  logIn: `Log in again, as with \`aws sso login\`, or set ${VARIABLE_NAMES.credentialsName}`,
  meanings: [
    [/^401|^403 .*(security token|signature|expired|api key)/is, 'bad-credentials'],
    [/^403 .*PAYMENT/s, 'account-refused'],
  ],
};

/** Bedrock takes the SDK's own API version only from Claude 4.7. */
const OLDER_MODEL = /claude-(3|[a-z]+-4(-[0-6])?(-\d{8}|-v\d|$))/;
const OLDER_VERSION = { 'anthropic-version': '2023-06-01' };

export async function connect(access: Access): Promise<Connection> {
  const { endpoint: baseURL } = access;
  const env = access.credentials ?? {};
  const transport = await transportFor(access);
  const context = { ...VARIABLE_NAMES, endpoint: baseURL, secrets: [], cloud: CLOUD };

  async function logIn(): Promise<Expiring & { send: Model }> {
    const { expiresAt, ...keys } =
      credentialsIn(env) ?? (await lookUpInThread<AwsCredentials>('bedrock', access));
    const awsRegion = /bedrock-mantle\.([a-z0-9-]+)\./.exec(baseURL)?.[1] ?? regionOf(env);
    if (!awsRegion && !keys.apiKey) throw new Error('AWS_REGION is not set');
    const secrets = Object.values(keys).filter((value) => value !== undefined);
    for (const secret of secrets) requireHeaderValue('An AWS credential', secret);

    function modelWith(defaultHeaders: Record<string, string>): Model {
      const options = { ...CLIENT_OPTIONS, ...keys, awsRegion, baseURL, defaultHeaders };
      const clientWith = (send: typeof fetch): AnthropicBedrockMantle =>
        withoutVariables(/^(ANTHROPIC|AWS)_/, () => new AnthropicBedrockMantle({ ...options, fetch: send }));
      const clients = { streaming: clientWith(transport.fetch), whole: clientWith(transport.fetchWhole) };
      return messagesModel(clients, { ...context, secrets });
    }
    const [usual, older] = [modelWith({}), modelWith(OLDER_VERSION)];
    return {
      expiresAt,
      send: (window, seconds) => (OLDER_MODEL.test(window.model) ? older : usual)(window, seconds),
    };
  }
  return { send: renewingModel(logIn, context) };
}
