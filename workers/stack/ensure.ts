import { homeOf } from '../../core/environment/home.js';
import { installed } from '../../core/environment/installation.js';
import { serviceError } from '../../core/errors.js';
import { type EnsureOptions, type Request, type StackInfo, sendRequest } from './control.js';
import { autostartEnabled, checkPlatform, externalServicesIn, externalUi } from './settings.js';

// Other processes run the built files, even when this one was loaded from source.
export const WORKER_ENTRY = installed('dist/workers/main.js');
const SUPERVISOR_ENTRY = installed('dist/workers/stack/main.js');

export async function ensureStackWith(workerEntry: string, options: EnsureOptions): Promise<StackInfo> {
  checkPlatform();
  const { env, key, onProgress } = options;
  const request: Request = { type: 'ensure', named: externalServicesIn(env), key };
  const askSupervisor = (): Promise<StackInfo | null> => sendRequest(homeOf(env), request, onProgress);
  const running = (await askSupervisor()) ?? unsupervised(env);
  if (running) return running;
  if (!autostartEnabled(env)) {
    throw serviceError(
      'stack-down',
      'Stint is not running, and STINT_AUTOSTART is off.',
      'Run `stint up`, or name a service with both STINT_DATABASE_URL and TEMPORAL_ADDRESS.',
    );
  }
  const { launch } = await import('./launch.js');
  return launch([SUPERVISOR_ENTRY, workerEntry], options, askSupervisor);
}

/** External services whose workers someone else runs. Null unless the caller has asked for that. */
export function unsupervised(env: NodeJS.ProcessEnv): StackInfo | null {
  if (autostartEnabled(env)) return null;
  const { databaseUrl, temporalAddress } = externalServicesIn(env);
  if (databaseUrl === null || temporalAddress === null) return null;
  const pids = { supervisor: null, postgres: null, temporal: null, workers: [] };
  return { databaseUrl, temporalAddress, ui: externalUi(env), pids };
}
