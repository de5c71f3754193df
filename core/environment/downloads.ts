/** Where fetched programs come from, and where they are kept. */
import { resolve } from 'node:path';
import envPaths from 'env-paths';

export function cacheOf(env: NodeJS.ProcessEnv): string {
  return resolve(env.STINT_CACHE || envPaths('stint', { suffix: '' }).cache);
}

/** The arguments with which micromamba installs a package of conda-forge, and of no other channel. */
export function condaArguments(prefix: string, name: string): string[] {
  return [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    name,
  ];
}
