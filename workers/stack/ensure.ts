import { installed } from '../../schema/installation.js';
import { ask, type KeyOffer, type Request, type StackInfo } from './control.js';
import { homeOf } from './home.js';
import { checkPlatform, namedIn } from './settings.js';

export interface EnsureOptions {
  env: NodeJS.ProcessEnv;
  key?: KeyOffer;
  /** Told about slow steps. Never called when the stack is already up. */
  onProgress?: (line: string) => void;
}

// Other processes run the built files, even when this one was loaded from source.
export const WORKER_ENTRY = installed('dist/workers/main.js');
const SUPERVISOR_ENTRY = installed('dist/workers/stack/main.js');

export async function ensureStackWith(workerEntry: string, options: EnsureOptions): Promise<StackInfo> {
  checkPlatform();
  const { env, key, onProgress } = options;
  const request: Request = { type: 'ensure', named: namedIn(env), key };
  const askSupervisor = (): Promise<StackInfo | null> => ask(homeOf(env), request, onProgress);
  const running = await askSupervisor();
  if (running) return running;
  const { launch } = await import('./launch.js');
  return launch([SUPERVISOR_ENTRY, workerEntry], options, askSupervisor);
}
