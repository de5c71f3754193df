import { createWriteStream, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { cacheOf, condaArguments } from '../../schema/downloads.js';
import { messageOf, serviceError, usageError } from '../../schema/errors.js';
import type { Context } from './children.js';
import { listIfPresent, moveDurably } from './home.js';
import { tryLock } from './lock.js';
import { until } from './processes.js';
import { onPath, run } from './programs.js';
import { serverEnvironment } from './settings.js';

interface TemporalProgram {
  path: string;
  /** The server's version. The CLI's own says nothing: conda-forge's build calls itself 0.0.0-DEV. */
  version: string;
}

export const DOWNLOAD_SITE = 'https://temporal.download';
export const INSTALL_TEMPORAL =
  'Install the Temporal CLI (`brew install temporal`, or see https://docs.temporal.io/cli), set STINT_TEMPORAL_BIN to it, or name a server with TEMPORAL_ADDRESS.';
const FETCH_MS = 15 * 60_000;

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
  for (const path of [join(cacheOf(env), 'temporal'), ...(await onPath('temporal', env))]) {
    const program = await inspect(path, env).catch(() => null);
    if (program) return program;
  }
  return null;
}

async function inspect(path: string, env: NodeJS.ProcessEnv): Promise<TemporalProgram> {
  const version = /\(server (\d[\w.-]*)/i.exec(await run([path, '--version'], serverEnvironment(env)))?.[1];
  if (!version) throw new Error('it names no server version');
  return { path, version };
}

/** Fetches the program into the cache unless it is at hand. Homes that need it at once fetch it once. */
export async function obtainTemporal(
  context: Omit<Context, 'home'>,
  site = DOWNLOAD_SITE,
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
      return (await findTemporal(env)) ?? (await fetchInto(cache, context, site));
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

/** Only a program that has run is moved into place. */
async function fetchInto(
  cache: string,
  context: Omit<Context, 'home'>,
  site: string,
): Promise<TemporalProgram> {
  const { env } = context;
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(FETCH_MS)]);
  const [micromamba] = await onPath('micromamba', env);
  const sources = new Map<string, (draft: string) => Promise<string>>();
  if (micromamba) sources.set('conda-forge', (draft) => fromConda(micromamba, draft, env, signal));
  sources.set(site, (draft) => fromSite(site, draft, env, signal));
  const complaints: string[] = [];
  for (const [name, source] of sources) {
    signal.throwIfAborted();
    const draft = mkdtempSync(join(cache, 'temporal-draft-'));
    try {
      const { path, version } = await inspect(await source(draft), env);
      moveDurably(path, join(cache, 'temporal'));
      return { path: join(cache, 'temporal'), version };
    } catch (error) {
      // fetch says only "fetch failed", and keeps the reason in the cause.
      complaints.push(`${name}: ${messageOf(error instanceof TypeError ? (error.cause ?? error) : error)}`);
    } finally {
      for (const entry of listIfPresent(cache).filter((each) => each.startsWith('temporal-draft-'))) {
        rmSync(join(cache, entry), { recursive: true, force: true, maxRetries: 3 });
      }
    }
  }
  throw new Error(complaints.join('; '));
}

async function fromConda(
  micromamba: string,
  draft: string,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<string> {
  const prefix = join(draft, 'env');
  await run([micromamba, ...condaArguments(prefix, 'temporalio-cli')], env, signal);
  return join(prefix, 'bin/temporal');
}

/** The exchange that Temporal's SDKs use: ask which archive suits this SDK, then unpack one file of it. */
async function fromSite(
  site: string,
  draft: string,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<string> {
  const sdk = createRequire(import.meta.url)('@temporalio/client/package.json') as { version: string };
  const query = new URLSearchParams({
    arch: process.arch === 'x64' ? 'amd64' : process.arch,
    platform: process.platform,
    format: 'tar.gz',
    'sdk-name': 'sdk-typescript',
    'sdk-version': sdk.version,
  });
  const answer = await get(
    `${site}/cli/default?${query}`,
    AbortSignal.any([signal, AbortSignal.timeout(30_000)]),
  );
  const { archiveUrl, fileToExtract } = (await answer.json()) as Record<string, unknown>;
  if (
    typeof archiveUrl !== 'string' ||
    typeof fileToExtract !== 'string' ||
    !/^(\w[\w.-]*\/?)+$/.test(fileToExtract)
  ) {
    throw new Error('its answer names no archive');
  }
  const archive = join(draft, 'archive.tar.gz');
  await pipeline((await get(archiveUrl, signal)).body ?? [], createWriteStream(archive));
  await run(
    ['tar', '-xzf', archive, '--no-same-owner', '-C', draft, fileToExtract],
    serverEnvironment(env),
    signal,
  );
  return join(draft, fileToExtract);
}

async function get(url: string, signal: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return response;
}
