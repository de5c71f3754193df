import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AWS_SECRET } from '../simulator/index.js';

export const PROVIDERS = ['anthropic', 'openai', 'bedrock', 'vertex'] as const;
export type Provider = (typeof PROVIDERS)[number];

interface Settings {
  /** What the simulator logs as the key, and checks against its `keys` and `expiredKeys`. */
  key?: string;
  /** Bedrock's credentials: lasting keys (the default), a bearer token, or temporary keys from the simulator. */
  aws?: 'keys' | 'bearer' | 'temporary';
}

function bedrockEnv(url: string, dir: string, key: string, aws: Settings['aws'] = 'keys') {
  const credentials = {
    keys: { AWS_ACCESS_KEY_ID: key, AWS_SECRET_ACCESS_KEY: AWS_SECRET },
    bearer: { AWS_BEARER_TOKEN_BEDROCK: key },
    temporary: {
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/_aws/credentials`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN: key,
    },
  };
  return {
    ANTHROPIC_BEDROCK_MANTLE_BASE_URL: `${url}/anthropic`,
    AWS_REGION: 'us-east-1',
    ...credentials[aws],
    // With these, a test that takes the credentials away reads no real file and asks no metadata address.
    AWS_CONFIG_FILE: join(dir, 'no-aws-config'),
    AWS_SHARED_CREDENTIALS_FILE: join(dir, 'no-aws-credentials'),
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}

function vertexEnv(url: string, dir: string, key: string) {
  const file = join(dir, 'google-credentials.json');
  // This kind of file names its own token URL, and needs no private key.
  const credentials = {
    type: 'external_account_authorized_user',
    client_id: 'dummy-client',
    client_secret: 'dummy-secret',
    refresh_token: key,
    token_url: `${url}/_google/token`,
  };
  writeFileSync(file, JSON.stringify(credentials));
  return {
    ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
    ANTHROPIC_VERTEX_PROJECT_ID: 'dummy-project',
    CLOUD_ML_REGION: 'global',
    GOOGLE_APPLICATION_CREDENTIALS: file,
    // Without a project of its own, the library runs gcloud and then asks the metadata server.
    GOOGLE_CLOUD_PROJECT: 'dummy-project',
    CLOUDSDK_CONFIG: join(dir, 'no-gcloud'),
    METADATA_SERVER_DETECTION: 'none',
    GCE_METADATA_HOST: new URL(url).host,
  };
}

/** The variables that point a provider's SDK at a simulator. Vertex's credentials file is written in `dir`. */
export function providerEnv(
  provider: Provider,
  { url }: { url: string },
  dir: string,
  { key = 'dummy-key', aws }: Settings = {},
): Record<string, string> {
  if (provider === 'bedrock') return bedrockEnv(url, dir, key, aws);
  if (provider === 'vertex') return vertexEnv(url, dir, key);
  if (provider === 'openai') return { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key };
  return { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key };
}
