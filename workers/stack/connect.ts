import { type Env, type Settings, settingsFrom } from '../../core/environment/settings.js';
import { allAccess } from '../../providers/access.js';
import { ensureStack, type StackInfo } from './index.js';

/** Only commands that start work replace the API key, so that a stale key in another shell does no harm. */
export type KeyUse = 'replace' | 'offer';

export function connectToStack(
  env: Env,
  keyUse: KeyUse,
  onProgress?: (line: string) => void,
): Promise<StackInfo> {
  return ensureStack({ env, key: { values: allAccess(env), replace: keyUse === 'replace' }, onProgress });
}

/** Temporal's other variables describe the server that TEMPORAL_ADDRESS names, not the embedded one. */
export function settingsOf(stack: StackInfo, env: Env = process.env): Promise<Settings> {
  return settingsFrom({
    ...(stack.pids.temporal === null ? env : { STINT_HOST: env.STINT_HOST }),
    STINT_DATABASE_URL: stack.databaseUrl,
    TEMPORAL_ADDRESS: stack.temporalAddress,
  });
}
