/** Anthropic's API, and the gateways and local servers that speak it. */
import type { Provider } from '../provider.js';
import { ANTHROPIC_ENDPOINT, credentialsFrom, VARIABLE_NAMES } from './credentials.js';
import { claudePrice } from './models.js';
import { messagesProtocol } from './protocol.js';

export const anthropic: Provider = {
  ...VARIABLE_NAMES,
  defaultEndpoint: () => ANTHROPIC_ENDPOINT,
  credentialsFrom,
  isHosted: (endpoint) => endpoint === ANTHROPIC_ENDPOINT,
  defaultModels: { batch: 'claude-haiku-5-5', agent: 'claude-sonnet-5-6' },
  priceOf: claudePrice,
  startingLimits: {
    requestsPerMinute: 4000,
    inputTokensPerMinute: 2_000_000,
    outputTokensPerMinute: 400_000,
  },
  hasBatches: true,
  protocol: messagesProtocol,
  connect: async (access) => (await import('./connect.js')).connect(access),
};
