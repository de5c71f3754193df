import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import which from 'which';

/** Runs a short command and returns its stdout. On failure, the error's message is the end of its stderr. */
export async function run(
  command: string[],
  env: NodeJS.ProcessEnv,
  signal = AbortSignal.timeout(30_000),
): Promise<string> {
  const [file = '', ...args] = command;
  try {
    return (await promisify(execFile)(file, args, { env, signal })).stdout.trim();
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new Error(stderr?.trim().split('\n').slice(-3).join(' ') || message.trim(), { cause: error });
  }
}

/** Every program of that name on `env.PATH`, in order. */
export async function onPath(name: string, env: NodeJS.ProcessEnv): Promise<readonly string[]> {
  if (!env.PATH) return [];
  return (await which(name, { path: env.PATH, all: true, nothrow: true })) ?? [];
}
