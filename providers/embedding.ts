/** The local embedding model. It runs in threads, which keeps a server answering, and frees its memory when idle. */
import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import { installed } from '../core/environment/installation.js';
import { messageOf, serviceError } from '../core/errors.js';

const MOST_THREADS = 4;
const IDLE_MS = 120_000;

const pools = new Map<string, Promise<Piscina<string, Float32Array>>>();

async function startPool(folder: string): Promise<Piscina<string, Float32Array>> {
  const { Piscina } = await import('piscina');
  const pool = new Piscina<string, Float32Array>({
    filename: installed('dist/providers/embedding-thread.js'),
    workerData: folder,
    minThreads: 0,
    maxThreads: Math.min(MOST_THREADS, availableParallelism()),
    idleTimeout: IDLE_MS,
    // A program's own flags, such as --eval or a loader, are not meant for this thread.
    execArgv: [],
  });
  // A thread that fails also fails its task, which is where it is reported.
  return pool.on('error', () => {});
}

/** `folder` is from `obtainModel`. Calls that overlap use several cores. */
export async function embedText(folder: string, text: string): Promise<Float32Array> {
  const pool = pools.get(folder) ?? startPool(folder);
  pools.set(folder, pool);
  try {
    return await (await pool).run(text);
  } catch (error) {
    throw serviceError(
      'model-failed',
      `The embedding model did not run: ${messageOf(error)}`,
      `Remove ${folder}, and it is fetched again.`,
      error,
    );
  }
}
