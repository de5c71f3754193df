import type { Env } from '../../core/environment/settings.js';
import { type Expiring, regionIn } from '../cloud.js';

export const VARIABLE_NAMES = {
  urlVariable: 'ANTHROPIC_BEDROCK_MANTLE_BASE_URL',
  credentialsName: 'AWS_REGION, with AWS credentials or AWS_BEARER_TOKEN_BEDROCK',
};

/** In the names of the client's options. */
export interface AwsCredentials extends Expiring {
  apiKey?: string;
  awsAccessKey?: string;
  awsSecretAccessKey?: string;
  awsSessionToken?: string;
}

export function regionOf(env: Env): string | undefined {
  return regionIn(env, 'AWS_REGION', 'AWS_DEFAULT_REGION');
}

/** As in the SDK, a bearer token outranks keys, and keys outrank a profile. */
export function credentialsIn(env: Env): AwsCredentials | undefined {
  if (env.AWS_BEARER_TOKEN_BEDROCK) return { apiKey: env.AWS_BEARER_TOKEN_BEDROCK };
  const { AWS_ACCESS_KEY_ID: awsAccessKey, AWS_SECRET_ACCESS_KEY: awsSecretAccessKey } = env;
  if (!awsAccessKey || !awsSecretAccessKey) return undefined;
  return { awsAccessKey, awsSecretAccessKey, awsSessionToken: env.AWS_SESSION_TOKEN };
}
