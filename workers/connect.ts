import { setTimeout } from 'node:timers/promises';
import { NativeConnection } from '@temporalio/worker';
import type { Settings } from '../core/environment/settings.js';
import { codeOf, messageOf, serviceError } from '../core/errors.js';
import { openLedger } from '../db/postgres/connection.js';
import type { Ledger } from '../db/postgres/query.js';

/** A worker is often started together with its services, so it gives them time to come up. */
const PATIENCE = 30_000;

async function patiently<T>(connect: () => Promise<T>, canPass: (error: unknown) => boolean): Promise<T> {
  for (const giveUpAt = Date.now() + PATIENCE; ; await setTimeout(100)) {
    try {
      return await connect();
    } catch (error) {
      if (!canPass(error) || Date.now() > giveUpAt) throw error;
    }
  }
}

export function connectLedger({ databaseUrl }: Settings): Promise<Ledger> {
  return patiently(
    () => openLedger(databaseUrl),
    (error) => codeOf(error) === 'database-unreachable',
  );
}

/** The native client tells a refused key or certificate from an outage only in its message. */
function isRefusal(error: unknown): boolean {
  const refusal =
    /valid authentication credentials|does not have permission|PERMISSION_DENIED|InvalidCertificate|AlertReceived/;
  return refusal.test(messageOf(error));
}

export async function connectTemporal({ temporal, namespace }: Settings): Promise<NativeConnection> {
  async function connect(): Promise<NativeConnection> {
    const connection = await NativeConnection.connect(temporal);
    try {
      await connection.workflowService.describeNamespace({ namespace });
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }
  try {
    return await patiently(connect, (error) => !isRefusal(error));
  } catch (error) {
    throw serviceError(
      isRefusal(error) ? 'temporal-refused' : 'temporal-unreachable',
      `Cannot use the namespace "${namespace}" of Temporal at ${temporal.address}: ${messageOf(error)}`,
      isRefusal(error)
        ? 'Check TEMPORAL_API_KEY and the TEMPORAL_TLS_* variables.'
        : 'Check that it is up and that the TEMPORAL_* variables are right.',
      error,
    );
  }
}
