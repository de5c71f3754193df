/** Claude on Amazon Bedrock, at its Mantle endpoint. */
import { REGIONAL_SURCHARGE, scaled } from '../../core/prices.js';
import { claudePrice } from '../anthropic/models.js';
import { messagesProtocol } from '../anthropic/protocol.js';
import { cloudVariables } from '../cloud.js';
import type { Provider } from '../provider.js';
import { regionOf, VARIABLE_NAMES } from './credentials.js';

export const bedrock: Provider = {
  ...VARIABLE_NAMES,
  defaultEndpoint(env) {
    const region = regionOf(env);
    return region ? `https://bedrock-mantle.${region}.api.aws/anthropic` : null;
  },
  // Credentials may be in a file or come with a role, so no variable's absence shows that there are none.
  credentialsFrom: (env) => cloudVariables(env, /^AWS_/),
  // Every call is signed, even through a gateway.
  isHosted: () => true,
  defaultModels: { batch: 'anthropic.claude-haiku-5-5', agent: 'anthropic.claude-sonnet-5-5' },
  priceOf(model) {
    const price = claudePrice(model);
    return price && scaled(price, model.startsWith('global.') ? 1 : REGIONAL_SURCHARGE);
  },
  hasBatches: false,
  protocol: {
    ...messagesProtocol,
    encode(prompt, endpoint) {
      const model = prompt.model.replace(/^claude-/, 'anthropic.claude-');
      return { ...messagesProtocol.encode({ ...prompt, model }, endpoint), model: prompt.model };
    },
  },
  connect: async (access) => (await import('./connect.js')).connect(access),
};
