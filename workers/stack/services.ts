import { adoptChildren, type Context, endChildren } from './children.js';
import type { StackInfo } from './control.js';
import { pingPostgres, pingTemporal } from './external.js';
import { preparePostgres } from './postgres.js';
import { isAlive, signal, until } from './processes.js';
import { Restarter } from './restarter.js';
import { externalServicesIn, externalUi } from './settings.js';
import { prepareTemporal } from './temporal.js';
import type { WorkerRunner } from './worker.js';

export interface Services {
  restarters: Restarter[];
  info(): StackInfo;
}

/** Ends what a killed supervisor left. Its worker is draining or frozen, and is never killed. */
export async function endOrphans({ home, progress }: Context): Promise<void> {
  const orphans = adoptChildren(home);
  if (orphans.some(isAlive)) progress('Stopping what an earlier supervisor left running');
  const workers = orphans.filter(({ role }) => role === 'worker');
  for (const worker of workers) signal(worker, 'SIGTERM');
  // The worker gets a moment to commit its last answers before Postgres stops.
  await until(() => !workers.some(isAlive), 3000);
  await endChildren(orphans.filter((orphan) => orphan.role !== 'worker' || !isAlive(orphan)));
}

/** Finds the programs and ports, then starts a worker and each service that is not external. */
export async function startServices(context: Context, workerRunner: WorkerRunner): Promise<Services> {
  const { env } = context;
  const named = externalServicesIn(env);
  const postgres = named.databaseUrl === null ? await preparePostgres(context) : null;
  const temporal = named.temporalAddress === null ? await prepareTemporal(context) : null;
  const databaseUrl = postgres?.url ?? named.databaseUrl ?? '';
  const temporalAddress = temporal?.address ?? named.temporalAddress ?? '';
  context.progress(
    `Starting ${[postgres && 'Postgres', temporal && 'Temporal'].filter(Boolean).join(', ')}${postgres || temporal ? ' and ' : ''}the worker`,
  );

  const recheck = (): void => workerRunner.send({ type: 'recheck' });
  const postgresRestarter = postgres && new Restarter(context, 'postgres', postgres.runOnce, recheck);
  const temporalRestarter = temporal && new Restarter(context, 'temporal', temporal.runOnce, recheck);
  const servers = [postgresRestarter, temporalRestarter].filter((restarter) => restarter !== null);
  async function serversReady(): Promise<void> {
    await Promise.all([
      postgres ? null : pingPostgres(databaseUrl),
      temporal ? null : pingTemporal(env),
      until(() => context.signal.aborted || servers.every(({ pid }) => pid !== null)),
    ]);
    context.signal.throwIfAborted();
  }
  const workerEnv = { ...env, STINT_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress };
  const worker = new Restarter(context, 'worker', (up) =>
    workerRunner.runOnce(context, workerEnv, serversReady, up),
  );

  return {
    restarters: [...servers, worker],
    info: () => ({
      databaseUrl,
      temporalAddress,
      ui: temporal?.ui ?? externalUi(env),
      pids: {
        supervisor: process.pid,
        postgres: postgresRestarter?.pid ?? null,
        temporal: temporalRestarter?.pid ?? null,
        workers: worker.pid === null ? [] : [worker.pid],
      },
    }),
  };
}
