import { type ChildProcessByStdio, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Stats } from '../test/simulator/index.js';
import '../test/support/environment.js';

const at = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const TSX = ['--import', import.meta.resolve('tsx')];

/** What the command line asks of a benchmark. */
export interface Plan {
  input: string;
  runs: number;
  /** A folder of meetings and questions about them. */
  questions?: string;
  /** A built clone of another version, which some benchmarks also run. */
  baseline?: string;
}

export interface Model {
  env: Record<string, string>;
}

/** Runs `use` against a simulator in a process of its own. A new one is a new endpoint, so no answer is reused. */
export async function withModel<T>(
  options: object,
  use: (model: Model & { stats(): Promise<Stats> }) => Promise<T>,
): Promise<T> {
  const child = spawn(process.execPath, [...TSX, at('test/simulator/main.ts'), JSON.stringify(options)], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const [url] = await once(createInterface(child.stdout), 'line');
  try {
    const env = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy-key' };
    return await use({ env, stats: async () => (await (await fetch(`${url}/_stats`)).json()) as Stats });
  } finally {
    child.stdin.end();
  }
}

export interface Rig {
  /** A path in the rig's temporary folder. */
  path(name: string): string;
  /** Runs the built command to its end, and throws unless it exits 0. */
  stint(args: string[], model?: Model): Promise<{ stdout: string; seconds: number }>;
  start(args: string[], model?: Model): ChildProcessByStdio<null, Readable, null>;
}

/** Runs `use` with an embedded stack of its own, already up. */
export async function withRig<T>(use: (rig: Rig) => Promise<T>, clone = at('')): Promise<T> {
  const command = join(clone, 'dist/cli/main.js');
  const root = mkdtempSync(join(tmpdir(), 'stint-bench-'));
  const envOf = (model?: Model): NodeJS.ProcessEnv => ({
    ...process.env,
    STINT_HOME: join(root, 'home'),
    ...model?.env,
  });
  const rig: Rig = {
    path: (name) => join(root, name),
    async stint(args, model) {
      const started = performance.now();
      const { stdout } = await promisify(execFile)(process.execPath, [command, ...args], {
        env: envOf(model),
      });
      return { stdout, seconds: (performance.now() - started) / 1000 };
    },
    start: (args, model) =>
      spawn(process.execPath, [command, ...args], {
        env: envOf(model),
        stdio: ['ignore', 'pipe', 'ignore'],
      }),
  };
  try {
    await rig.stint(['up']);
    return await use(rig);
  } finally {
    await rig.stint(['down']);
    rmSync(root, { recursive: true, force: true });
  }
}

export async function pollUntil(check: () => Promise<boolean>): Promise<void> {
  while (!(await check())) await setTimeout(50);
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}
