/** Runs the cases in a thread with a capped heap, which is ended if one case outlasts the limit. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { Random } from '../reliability/random.js';
import { mutate } from './mutate.js';
import { TARGETS } from './targets.js';

const HEAP_MB = 256;

interface Plan {
  seed: number;
  cases: number;
  /** For one case. */
  seconds: number;
  names?: string[];
}

function startThread(): Promise<Worker> {
  const code = `import('tsx/esm/api').then(({ register }) => register() && import(${JSON.stringify(new URL('thread.ts', import.meta.url))}))`;
  const thread = new Worker(code, {
    eval: true,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  return new Promise((resolve, reject) =>
    thread.once('message', () => resolve(thread)).once('error', reject),
  );
}

/** Resolves with what went wrong, or null. */
function tryCase(thread: Worker, message: object, seconds: number): Promise<string | null> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => end(`took over ${seconds} s`), 1000 * seconds);
    function end(outcome: Error | string | null) {
      clearTimeout(timer);
      thread.off('message', end).off('error', end);
      resolve(outcome && String(outcome));
    }
    thread.on('message', end).on('error', end).postMessage(message);
  });
}

/** Returns a line for each target that failed, with its first failing case. Long repetitions are shortened. */
export async function fuzz({ seed, cases, seconds, names = Object.keys(TARGETS) }: Plan): Promise<string[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'stint-fuzz-'));
  const failures: string[] = [];
  let thread = await startThread();
  for (const name of names) {
    const random = new Random(`${seed} ${name}`);
    for (let at = 0; at < cases; at++) {
      const text = mutate(random.pick(TARGETS[name].seeds), random);
      const failure = await tryCase(thread, { name, text, scratch }, seconds);
      if (failure === null) continue;
      failures.push(
        `${name}, case ${at}: ${failure}\n  ${JSON.stringify(text.replace(/(.{1,20}?)\1{20,}/gs, '«$1 × many»')).slice(0, 600)}`,
      );
      await thread.terminate();
      thread = await startThread();
      break;
    }
  }
  await thread.terminate();
  rmSync(scratch, { recursive: true });
  return failures;
}
