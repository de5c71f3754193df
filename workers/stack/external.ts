// The drivers are loaded on demand: a supervisor of embedded services never needs them.
import { grpcProxyArgs } from '../../core/environment/proxy.js';
import { messageOf, serviceError } from '../../core/errors.js';
import { withoutPassword } from './settings.js';

const TIMEOUT_MS = 5000;

/** The server's version. */
export async function pingPostgres(url: string): Promise<string> {
  const { default: pg } = await import('pg');
  try {
    const client = new pg.Client({
      connectionString: url,
      connectionTimeoutMillis: TIMEOUT_MS,
      query_timeout: TIMEOUT_MS,
    });
    // A broken connection also fails the call that is waiting on it.
    client.on('error', () => {});
    try {
      await client.connect();
      const { rows } = await client.query<{ server_version: string }>('show server_version');
      return rows[0]?.server_version ?? 'unknown';
    } finally {
      await client.end();
    }
  } catch (error) {
    throw serviceError(
      'postgres-unreachable',
      `Stint cannot use the Postgres at ${withoutPassword(url)}: ${messageOf(error)}.`,
      'Start that server or correct STINT_DATABASE_URL, or unset it to use the embedded Postgres.',
      error,
    );
  }
}

/** The server's version. Honours Temporal's standard settings for TLS, API key and namespace. */
export async function pingTemporal(env: NodeJS.ProcessEnv): Promise<string> {
  const { Connection } = await import('@temporalio/client');
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  try {
    const { connectionOptions, namespace } = loadClientConnectConfig({
      overrideEnvVars: env as Record<string, string>,
    });
    // No interceptors means no retries: a refused connection is reported at once.
    const connection = Connection.lazy({
      ...connectionOptions,
      interceptors: [],
      channelArgs: grpcProxyArgs(connectionOptions.address),
    });
    try {
      return await connection.withDeadline(Date.now() + TIMEOUT_MS, async () => {
        await connection.workflowService.describeNamespace({ namespace: namespace ?? 'default' });
        return (await connection.workflowService.getSystemInfo({})).serverVersion;
      });
    } finally {
      await connection.close();
    }
  } catch (error) {
    throw serviceError(
      'temporal-unreachable',
      `Stint cannot use the Temporal at ${env.TEMPORAL_ADDRESS}: ${messageOf(error).replace(/[.\s]*(Resolution log:\s*)?$/, '')}.`,
      'Start that server or correct TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE, or unset them to use the embedded Temporal.',
      error,
    );
  }
}
