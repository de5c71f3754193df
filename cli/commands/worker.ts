import { settingsFrom } from '../../core/environment/settings.js';
import { allAccess } from '../../providers/access.js';
import { type ListenAddress, startMonitor } from '../../workers/monitor/server.js';
import { settingsOf } from '../../workers/stack/connect.js';
import { startWorker } from '../../workers/worker.js';
import { EXIT } from '../exit.js';
import { onInterrupts } from '../interrupt.js';
import { type Flags, printError, result } from '../output.js';
import { startStack } from '../services.js';

export async function worker(flags: Flags & { metrics?: ListenAddress; maxCalls?: number }): Promise<number> {
  const { env } = process;
  // First, so that a port which is taken stops the command before it has disturbed any job.
  const monitor = flags.metrics && (await startMonitor(flags.metrics));
  const isStandalone = env.STINT_DATABASE_URL && env.TEMPORAL_ADDRESS;
  const settings = await (isStandalone ? settingsFrom(env) : settingsOf(await startStack('offer')));

  const running = await startWorker(settings, allAccess(env), { maxCalls: flags.maxCalls });
  monitor?.watch(running);
  onInterrupts(running.drain);
  process.on('SIGTERM', running.drain);
  result(
    flags,
    { worker: running.id, pid: process.pid, metrics: monitor?.url ?? null },
    `Worker ${running.id} is ready${monitor ? `, with metrics at ${monitor.url}` : ''}. Ctrl-C drains and stops it.`,
  );
  const code = await running.stopped.then(
    () => EXIT.ok,
    (error: unknown) => printError(error, false),
  );
  // Calls that outlasted the drain would otherwise keep the process alive.
  return process.exit(code);
}
