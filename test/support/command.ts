import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export type Env = Record<string, string | undefined>;

/** Starts the built command, `under` another if one is given. `output` grows while it runs. */
export function startCommand(
  args: string[],
  options: { cwd: string; env: Env; stdin?: string; under?: string[] },
) {
  const [program, ...words] = [...(options.under ?? []), process.execPath, BIN, ...args];
  const child = spawn(program, words, {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
  });
  child.stdin.on('error', () => {}).end(options.stdin);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const done = new Promise<number | null>((resolve) => child.on('close', resolve)).then((code) => ({
    code,
    ...output,
    /** Both streams. */
    said: output.stdout + output.stderr,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  return { child, output, done };
}
