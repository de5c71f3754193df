import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { onPath, run } from '../../activities/os/programs.js';
import {
  cacheOf,
  condaArguments,
  downloadVerified,
  FETCH_MS,
  fetchFailure,
  verified,
} from '../../core/environment/downloads.js';
import { messageOf, serviceError, usageError } from '../../core/errors.js';
import type { Context } from './children.js';
import { listIfPresent, moveDurably } from './home.js';
import { tryLock } from './lock.js';
import { until } from './processes.js';
import { serverEnvironment } from './settings.js';
import { PLATFORM, RELEASE, type Release } from './temporal-release.js';

interface TemporalProgram {
  path: string;
  /** The server's version. The CLI's own says nothing: conda-forge's build calls itself 0.0.0-DEV. */
  version: string;
}

export const INSTALL_TEMPORAL =
  'Install the Temporal CLI (`brew install temporal`, or see https://docs.temporal.io/cli), set STINT_TEMPORAL_BIN to it, or name a server with TEMPORAL_ADDRESS.';
const TRIES = 3;

/** Named by its version, so that a release which pins another fetches it. */
function cachedPath(env: NodeJS.ProcessEnv): string {
  return join(cacheOf(env), `temporal-${RELEASE.version}`, 'temporal');
}

/** The configured program, the cached one, or one on PATH. */
export async function findTemporal(env: NodeJS.ProcessEnv): Promise<TemporalProgram | null> {
  if (env.STINT_TEMPORAL_BIN) {
    const path = resolve(env.STINT_TEMPORAL_BIN);
    return inspect(existsSync(join(path, 'temporal')) ? join(path, 'temporal') : path, env).catch(
      (error: unknown) => {
        throw usageError(
          'temporal-missing',
          `STINT_TEMPORAL_BIN is ${path}, which does not run as the Temporal CLI (${messageOf(error)}).`,
          'Set it to the `temporal` program, or unset it.',
        );
      },
    );
  }
  for (const path of [cachedPath(env), ...(await onPath('temporal', env))]) {
    const program = await inspect(path, env).catch(() => null);
    if (program) return program;
  }
  return null;
}

async function inspect(path: string, env: NodeJS.ProcessEnv): Promise<TemporalProgram> {
  return { path, version: await serverVersionOf(path, env) };
}

export async function serverVersionOf(path: string, env: NodeJS.ProcessEnv): Promise<string> {
  const version = /\(server (\d[\w.-]*)/i.exec(await run([path, '--version'], serverEnvironment(env)))?.[1];
  if (!version) throw new Error('it names no server version');
  return version;
}

/** Fetches the program into the cache unless it is installed. Homes that need it at once fetch it once. */
export async function obtainTemporal(
  context: Omit<Context, 'home'>,
  release: Release = RELEASE,
): Promise<TemporalProgram> {
  const { env, signal, progress } = context;
  const installed = await findTemporal(env);
  if (installed) return installed;
  const cache = cacheOf(env);
  try {
    mkdirSync(cache, { recursive: true, mode: 0o700 });
    progress(`Fetching the Temporal CLI into ${cache} (first run only)`);
    let held = '';
    await until(() => {
      signal.throwIfAborted();
      held = tryLock(join(cache, 'temporal-lock')) ?? '';
      return held !== '';
    });
    try {
      return (await findTemporal(env)) ?? (await fetchInto(cache, context, release));
    } finally {
      rmSync(held, { force: true });
    }
  } catch (error) {
    throw serviceError(
      'temporal-missing',
      `The Temporal CLI is not installed, and could not be fetched into ${cache} (${messageOf(error)}).`,
      INSTALL_TEMPORAL,
      error,
    );
  }
}

/** Puts the program in a draft folder, and returns its path. */
type Source = (draft: string, signal: AbortSignal) => Promise<string>;

/** Only what has a pinned hash for this platform, in the order in which it is tried. */
export async function sourcesOf(
  env: NodeJS.ProcessEnv,
  release: Release = RELEASE,
): Promise<Map<string, Source>> {
  const { version, site, archives, conda } = release;
  const [micromamba] = await onPath('micromamba', env);
  const [built, archiveHash] = [conda[PLATFORM], archives[PLATFORM]];
  const sources = new Map<string, Source>();
  if (micromamba && built) {
    sources.set('conda-forge', async (draft, signal) => {
      const prefix = join(draft, 'env');
      await run(
        [micromamba, ...condaArguments(prefix, `temporalio-cli=${version}=${built.build}`)],
        env,
        signal,
      );
      return verified(join(prefix, 'bin/temporal'), built.sha256);
    });
  }
  if (archiveHash) {
    sources.set(site, async (draft, signal) => {
      const archive = join(draft, 'archive.tar.gz');
      const url = `${site}/v${version}/temporal_cli_${version}_${PLATFORM}.tar.gz`;
      await downloadVerified(url, archive, archiveHash, signal);
      await run(
        ['tar', '-xzf', archive, '--no-same-owner', '-C', draft, 'temporal'],
        serverEnvironment(env),
        signal,
      );
      return join(draft, 'temporal');
    });
  }
  return sources;
}

/** Only a program that has been verified, and has then run, is moved into place. */
async function fetchInto(
  cache: string,
  context: Omit<Context, 'home'>,
  release: Release,
): Promise<TemporalProgram> {
  const { env } = context;
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(FETCH_MS)]);
  const sources = await sourcesOf(env, release);
  if (sources.size === 0) throw new Error(`it has no release for ${PLATFORM}`);
  const failures = new Map<string, string>();
  for (let tries = 0; tries < TRIES; tries++) {
    await setTimeout(tries * 1000, undefined, { signal });
    for (const [name, source] of sources) {
      signal.throwIfAborted();
      try {
        const fetched = await source(mkdtempSync(join(cache, 'temporal-draft-')), signal);
        const [{ version }, path] = [await inspect(fetched, env), cachedPath(env)];
        mkdirSync(dirname(path), { recursive: true });
        moveDurably(fetched, path);
        return { path, version };
      } catch (error) {
        failures.set(name, fetchFailure(error));
      } finally {
        for (const entry of listIfPresent(cache).filter((each) => each.startsWith('temporal-draft-'))) {
          rmSync(join(cache, entry), { recursive: true, force: true, maxRetries: 3 });
        }
      }
    }
  }
  throw new Error([...failures].map(([name, failure]) => `${name}: ${failure}`).join('; '));
}
