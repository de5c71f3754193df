import { accessFrom } from '../../schema/endpoint.js';
import { settingsFrom } from '../../schema/settings.js';
import { settingsOf } from '../../workers/stack/reach.js';
import { startWorker } from '../../workers/worker.js';
import { EXIT } from '../exit.js';
import { type Flags, result } from '../output.js';
import { startStack } from '../services.js';

export async function worker(flags: Flags): Promise<number> {
  const { env } = process;
  const isStandalone = env.STINT_DATABASE_URL && env.TEMPORAL_ADDRESS;
  const settings = await (isStandalone ? settingsFrom(env) : settingsOf(await startStack('offer')));
  const { endpoint, key } = accessFrom(env);
  const running = await startWorker(settings, key === null ? [] : [{ endpoint, key }]);
  process.once('SIGINT', running.drain).on('SIGTERM', running.drain);
  result(
    flags,
    { worker: running.id, pid: process.pid },
    `Worker ${running.id} is ready. Ctrl-C drains and stops it.`,
  );
  await running.stopped;
  // Calls that outlasted the drain would otherwise keep the process alive.
  return process.exit(EXIT.ok);
}
