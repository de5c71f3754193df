import { hostname } from 'node:os';
import type { TLSConfig } from '@temporalio/client';
import { messageOf, usageError } from '../errors.js';

export type Env = Record<string, string | undefined>;

/** Where a client or a worker finds the services. */
export interface Settings {
  databaseUrl: string;
  temporal: {
    address: string;
    tls?: TLSConfig | boolean | null;
    apiKey?: string;
    metadata?: Record<string, string | Buffer>;
  };
  namespace: string;
  /** This machine's name, which says who can see an output folder. */
  host: string;
}

/** Reads STINT_DATABASE_URL, STINT_HOST and Temporal's standard variables. */
export async function settingsFrom(env: Env): Promise<Settings> {
  const { STINT_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: address } = env;
  if (!databaseUrl || !address) {
    throw usageError(
      'no-services',
      'The address of Postgres or Temporal is not set.',
      'Set STINT_DATABASE_URL and TEMPORAL_ADDRESS.',
    );
  }
  const settings = {
    databaseUrl,
    temporal: { address },
    namespace: 'default',
    host: env.STINT_HOST || hostname(),
  };
  const variables = Object.entries(env).filter(
    (entry): entry is [string, string] => entry[0].startsWith('TEMPORAL_') && !!entry[1],
  );
  if (variables.length === 1) return settings;

  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  try {
    const { connectionOptions, namespace } = loadClientConnectConfig({
      overrideEnvVars: Object.fromEntries(variables),
      disableFile: !env.TEMPORAL_PROFILE && !env.TEMPORAL_CONFIG_FILE,
    });
    const { tls, apiKey, metadata } = connectionOptions;
    return { ...settings, temporal: { address, tls, apiKey, metadata }, namespace: namespace ?? 'default' };
  } catch (error) {
    throw usageError(
      'bad-temporal-settings',
      `Temporal's settings are invalid: ${messageOf(error)}`,
      'Correct the TEMPORAL_* variables.',
    );
  }
}

/** Whether Temporal is reached with a key or a client certificate, and so is closed to those who have neither. */
export function hasTemporalCredentials({ temporal: { apiKey, tls } }: Settings): boolean {
  return Boolean(apiKey) || (typeof tls === 'object' && Boolean(tls?.clientCertPair));
}

/** For a child `stint` process that is to use the same services. */
export function settingsVariables({ databaseUrl, temporal, host }: Settings): Record<string, string> {
  return { STINT_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporal.address ?? '', STINT_HOST: host };
}
