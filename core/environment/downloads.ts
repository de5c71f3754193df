/** How programs and models are fetched, and where they are kept. */
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import envPaths from 'env-paths';
import { messageOf } from '../errors.js';
import { proxiedFetch } from './proxy.js';

/** How long a whole fetch may take. */
export const FETCH_MS = 15 * 60_000;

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

/** Returns the path, or throws if the file is not the pinned one. */
export async function verified(path: string, sha256: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  const found = hash.digest('hex');
  if (found !== sha256) throw new Error(`its SHA-256 is ${found}, not the pinned ${sha256}`);
  return path;
}

export async function downloadVerified(
  url: string,
  path: string,
  sha256: string,
  signal: AbortSignal,
): Promise<void> {
  const response = await proxiedFetch(url, { signal });
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  await pipeline(response.body ?? [], createWriteStream(path));
  await verified(path, sha256);
}

/** `fetch` says only "fetch failed", and keeps the reason in the cause. */
export function fetchFailure(error: unknown): string {
  return messageOf(error instanceof TypeError ? (error.cause ?? error) : error);
}
