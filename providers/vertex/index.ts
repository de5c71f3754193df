/** Claude on Google's Vertex AI. */
import { REGIONAL_SURCHARGE, scaled } from '../../core/prices.js';
import { claudePrice } from '../anthropic/models.js';
import { messagesProtocol } from '../anthropic/protocol.js';
import { cloudVariables } from '../cloud.js';
import type { Provider } from '../provider.js';
import { regionOf, VARIABLE_NAMES } from './credentials.js';

const VARIABLES =
  /^(GOOGLE_|GCLOUD_PROJECT$|GCE_METADATA_|METADATA_SERVER_DETECTION$|CLOUDSDK_CONFIG$|CLOUD_ML_REGION$|ANTHROPIC_VERTEX_PROJECT_ID$|K_SERVICE$|CLOUD_RUN_JOB$)/;
const REGIONAL_HOST = /-aiplatform\.googleapis\.com|\.rep\.googleapis\.com/;

export const vertex: Provider = {
  ...VARIABLE_NAMES,
  defaultEndpoint(env) {
    const region = regionOf(env);
    if (region === undefined) return null;
    if (region === 'us' || region === 'eu') return `https://aiplatform.${region}.rep.googleapis.com/v1`;
    return `https://${region === 'global' ? '' : `${region}-`}aiplatform.googleapis.com/v1`;
  },
  // Credentials may be in gcloud's folder or come with the machine, so no variable's absence shows that there are none.
  credentialsFrom: (env) => cloudVariables(env, VARIABLES),
  // Every call carries a token, even through a gateway.
  isHosted: () => true,
  defaultModels: { batch: 'claude-haiku-5-5', agent: 'claude-sonnet-5-5' },
  priceOf(model, endpoint) {
    const price = claudePrice(model);
    return price && scaled(price, REGIONAL_HOST.test(endpoint) ? REGIONAL_SURCHARGE : 1);
  },
  hasBatches: false,
  protocol: {
    ...messagesProtocol,
    encode(prompt, endpoint) {
      const model = prompt.model.replace(/-(\d{8})$/, '@$1');
      return { ...messagesProtocol.encode({ ...prompt, model }, endpoint), model: prompt.model };
    },
  },
  connect: async (access) => (await import('./connect.js')).connect(access),
};
