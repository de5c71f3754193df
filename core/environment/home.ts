import { resolve } from 'node:path';
import envPaths from 'env-paths';

export function homeOf(env: NodeJS.ProcessEnv): string {
  return resolve(env.STINT_HOME || envPaths('stint', { suffix: '' }).data);
}
