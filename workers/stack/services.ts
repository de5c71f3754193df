import { type Context, endChildren, inheritChildren } from './children.js';
import type { StackInfo } from './control.js';
import { reachPostgres, reachTemporal } from './external.js';
import { Keeper } from './keeper.js';
import { preparePostgres } from './postgres.js';
import { isAlive, signal, until } from './processes.js';
import { externalUi, namedIn } from './settings.js';
import { prepareTemporal } from './temporal.js';
import type { Seat } from './worker.js';

export interface Services {
  keepers: Keeper[];
  info(): StackInfo;
}

/** Ends what a killed supervisor left. Its worker is draining or frozen, and is never killed. */
export async function endOrphans({ home, progress }: Context): Promise<void> {
  const orphans = inheritChildren(home);
  if (orphans.some(isAlive)) progress('Stopping what an earlier supervisor left running');
  const workers = orphans.filter(({ role }) => role === 'worker');
  for (const worker of workers) signal(worker, 'SIGTERM');
  // A moment in which to commit its last answers, before its database goes.
  await until(() => !workers.some(isAlive), 3000);
  await endChildren(orphans.filter((orphan) => orphan.role !== 'worker' || !isAlive(orphan)));
}

/** Finds the programs and ports, and sets a keeper on a worker and on each service that is not external. */
export async function startServices(context: Context, seat: Seat): Promise<Services> {
  const { env } = context;
  const named = namedIn(env);
  const postgres = named.databaseUrl === null ? await preparePostgres(context) : null;
  const temporal = named.temporalAddress === null ? await prepareTemporal(context) : null;
  const databaseUrl = postgres?.url ?? named.databaseUrl ?? '';
  const temporalAddress = temporal?.address ?? named.temporalAddress ?? '';
  context.progress(
    `Starting ${[postgres && 'Postgres', temporal && 'Temporal'].filter(Boolean).join(', ')}${postgres || temporal ? ' and ' : ''}the worker`,
  );

  const recheck = (): void => seat.send({ type: 'recheck' });
  const postgresKeeper = postgres && new Keeper(context, 'postgres', postgres.life, recheck);
  const temporalKeeper = temporal && new Keeper(context, 'temporal', temporal.life, recheck);
  const servers = [postgresKeeper, temporalKeeper].filter((keeper) => keeper !== null);
  async function serversReady(): Promise<void> {
    await Promise.all([
      postgres ? null : reachPostgres(databaseUrl),
      temporal ? null : reachTemporal(env),
      until(() => context.signal.aborted || servers.every(({ pid }) => pid !== null)),
    ]);
    context.signal.throwIfAborted();
  }
  const workerEnv = { ...env, STINT_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress };
  const worker = new Keeper(context, 'worker', (up) => seat.live(context, workerEnv, serversReady, up));

  return {
    keepers: [...servers, worker],
    info: () => ({
      databaseUrl,
      temporalAddress,
      ui: temporal?.ui ?? externalUi(env),
      pids: {
        supervisor: process.pid,
        postgres: postgresKeeper?.pid ?? null,
        temporal: temporalKeeper?.pid ?? null,
        workers: worker.pid === null ? [] : [worker.pid],
      },
    }),
  };
}
