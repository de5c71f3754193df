/** Fetches the embedding model, and the WebAssembly runtime for it, into the cache. Both are pinned by their hashes. */
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import {
  cacheOf,
  downloadVerified,
  FETCH_MS,
  fetchFailure,
  verified,
} from '../core/environment/downloads.js';
import type { Env } from '../core/environment/settings.js';
import { serviceError } from '../core/errors.js';

const MODEL = 'Xenova/all-MiniLM-L6-v2';
const MODEL_FILES = {
  'tokenizer.json': 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
  'onnx/model_quantized.onnx': 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1',
};
const RUNTIME = {
  name: 'onnxruntime-web',
  version: '1.31.1',
  sha256: 'bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c',
  files: ['ort.wasm.bundle.min.mjs', 'ort-wasm-simd-threaded.wasm'],
};
const DRAFT = 'embedding-draft-';

/** It exists only when it is whole. It is named by its contents, so that a release which pins others fetches them. */
export function modelFolder(env: Env): string {
  return join(cacheOf(env), `${basename(MODEL)}-${RUNTIME.name}-${RUNTIME.version}`);
}

/** Returns the model's folder. Processes that need it at once may each fetch it, and the first to finish wins. */
export async function obtainModel(
  env: Env,
  onFetch?: (line: string) => void,
  stop?: AbortSignal,
): Promise<string> {
  const folder = modelFolder(env);
  if (existsSync(folder)) return folder;
  const cache = dirname(folder);
  onFetch?.(`Fetching ${MODEL} and its runtime into ${cache} (58 MB, first use only)`);
  const signal = AbortSignal.any([AbortSignal.timeout(FETCH_MS), ...(stop ? [stop] : [])]);
  let draft: string | undefined;
  let fetching = MODEL;
  try {
    await mkdir(cache, { recursive: true, mode: 0o700 });
    await removeAbandonedDrafts(cache);
    draft = await mkdtemp(join(cache, DRAFT));
    const hub = (env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
    for (const [path, sha256] of Object.entries(MODEL_FILES))
      await downloadVerified(
        `${hub}/${MODEL}/resolve/main/${path}`,
        join(draft, basename(path)),
        sha256,
        signal,
      );
    fetching = `the npm package ${RUNTIME.name}`;
    await fetchRuntime(draft, env, signal);
    for (const name of await readdir(draft)) {
      const file = await open(join(draft, name));
      await file.sync().finally(() => file.close());
    }
    await rename(draft, folder);
  } catch (error) {
    if (existsSync(folder)) return folder;
    throw serviceError(
      'model-missing',
      `Searching by meaning needs ${fetching}, which could not be fetched into ${cache} (${fetchFailure(error)}).`,
      `Check the connection, HF_ENDPOINT and npm's registry, or copy ${basename(folder)} there from another machine. Searching by words needs neither.`,
      error,
    );
  } finally {
    if (draft !== undefined) await rm(draft, { recursive: true, force: true });
  }
  return folder;
}

/** npm does the download, so that the user's registry, proxy and login apply. Nothing is installed or run. */
async function fetchRuntime(draft: string, env: Env, signal: AbortSignal): Promise<void> {
  const { name, version, sha256, files } = RUNTIME;
  const run = (program: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(program, args, { cwd: draft, env, signal }).catch(
      (error: Error & { stderr?: string }) => {
        // npm's first lines name the cause, and a stack trace follows.
        const cause = error.stderr?.trim().split('\n', 4).join('; ').replaceAll('npm error ', '');
        throw new Error(cause || error.message, { cause: error });
      },
    );
  const packing = [
    '--pack-destination=.',
    '--ignore-scripts',
    '--dry-run=false',
    '--loglevel=error',
    '--color=false',
  ];
  await run('npm', 'pack', `${name}@${version}`, ...packing);
  const archive = await verified(join(draft, `${name}-${version}.tgz`), sha256);
  const members = files.map((file) => `package/dist/${file}`);
  await run('tar', '-xzf', archive, '--no-same-owner', '--strip-components=2', ...members);
  await rm(archive);
}

/** A draft that is older than any fetch may be was left by a killed process. */
async function removeAbandonedDrafts(cache: string): Promise<void> {
  for (const name of (await readdir(cache)).filter((each) => each.startsWith(DRAFT))) {
    const found = await stat(join(cache, name)).catch(() => null);
    if (found !== null && found.mtimeMs < Date.now() - FETCH_MS)
      await rm(join(cache, name), { recursive: true, force: true });
  }
}
