import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { type JobStatus, Stint } from '../../library/index.js';
import { test as base, type User } from '../support/product.js';
import { until } from '../support/wait.js';

export const at = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const test = base.extend<{ said: string[]; stint: Stint }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
  said: ({}, use) => use([]),
  async stint({ user, said }, use) {
    const stint = new Stint({ env: { ...process.env, ...user.env }, log: (line) => said.push(line) });
    await use(stint);
    await stint.close();
  },
});

/** Resolves once the process has exited by itself. */
export function node(user: User, ...args: string[]) {
  return promisify(execFile)(process.execPath, args, { cwd: user.dir, env: { ...process.env, ...user.env } });
}

export async function all<T>(items: AsyncIterable<T>) {
  const taken: T[] = [];
  for await (const item of items) taken.push(item);
  return taken;
}

export function waitsFor(job: { status(): Promise<JobStatus> }, code: string, words = '') {
  return until(async () => {
    const status = await job.status();
    return status.reason?.code === code && status.reason.message.includes(words) && status;
  }) as Promise<JobStatus>;
}
