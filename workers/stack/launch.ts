import { spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { homeOf } from '../../core/environment/home.js';
import { messageOf, serviceError } from '../../core/errors.js';
import { type EnsureOptions, type StackInfo, unresponsive } from './control.js';
import { lockOf, prepareHome } from './home.js';
import { holderOf } from './lock.js';
import { logOf, openLog } from './logs.js';
import { idleLimitMs, supervisorEnvironment } from './settings.js';

const POLL_MS = 25;
/** Longer than the slowest stop of an earlier supervisor. */
const TIMEOUT_MS = 90_000;
const LAUNCHES = 5;

/**
 * Starts a supervisor whenever the home has none, until one answers. Several commands may do so at once:
 * the supervisors that lose the lock exit, and all the commands reach the winner.
 */
export async function launch(
  args: string[],
  options: EnsureOptions,
  askSupervisor: () => Promise<StackInfo | null>,
): Promise<StackInfo> {
  const { env, onProgress } = options;
  const home = homeOf(env);
  idleLimitMs(env);
  prepareHome(home);
  let launches = 0;
  let spawned: { ended: string | null } | null = null;
  for (let waited = 0; waited < TIMEOUT_MS; waited += POLL_MS) {
    if (spawned?.ended !== null && holderOf(lockOf(home)) === null) {
      if (++launches > LAUNCHES) {
        throw serviceError(
          'supervisor-failed',
          `The supervisor did not start: ${spawned?.ended}.`,
          `Run \`stint doctor\`, and read ${logOf(home, 'supervisor')}.`,
        );
      }
      spawned = spawnSupervisor(home, args, supervisorEnvironment(env));
    }
    if (waited === 1000 && spawned === null) onProgress?.('Waiting for the stack to finish stopping');
    await sleep(POLL_MS);
    const info = await askSupervisor();
    if (info) return info;
  }
  throw unresponsive(home);
}

function spawnSupervisor(home: string, args: string[], env: NodeJS.ProcessEnv): { ended: string | null } {
  const state: { ended: string | null } = { ended: null };
  const log = openLog(home, 'supervisor');
  spawn(process.execPath, args, { cwd: home, env, detached: true, stdio: ['ignore', log, log] })
    .on('error', (error) => {
      state.ended = messageOf(error);
    })
    .on('exit', (code, signal) => {
      state.ended = `it ended with ${signal ?? `code ${code}`}`;
    })
    .unref();
  closeSync(log);
  return state;
}
