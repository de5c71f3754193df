import type { Command } from 'commander';

export const JOB = [
  '<job>',
  "the job's id, a unique prefix of it, or its output folder or workspace",
] as const;
export const DETACH = ['--detach', 'return at once instead of following the job'] as const;

/** Adds a command, with `--json` and examples of its use. */
export type Declare = (name: string, description: string, ...uses: string[]) => Command;

/** A command's code returns its exit code. */
export function action<Args extends unknown[]>(
  load: () => Promise<(...args: Args) => Promise<number>>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load())(...args);
  };
}
