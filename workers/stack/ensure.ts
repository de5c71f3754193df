import { fileURLToPath } from 'node:url';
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
const built = new URL(import.meta.url.endsWith('.ts') ? '../../dist/workers/' : '../', import.meta.url);
export const WORKER_ENTRY = fileURLToPath(new URL('main.js', built));
const SUPERVISOR_ENTRY = fileURLToPath(new URL('stack/main.js', built));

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
