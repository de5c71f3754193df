// npm run mutants -- [NAME...]. Fails unless each test fails when a safeguard that it is there for is taken out.
import '../../support/environment.js';
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { numberFlags, stopwatch } from '../report.js';
import { MUTANTS, type Mutant } from './mutants.js';

const { names } = numberFlags({});
const scratch = mkdtempSync(join(tmpdir(), 'stint-mutants-'));

/** What a test said of its first failure. One that only crashes, or that ran the code intact, has caught nothing. */
async function catches(test: string, args: string[], [{ source, flags }, replacement]: Mutant['edit']) {
  const witness = join(mkdtempSync(join(scratch, 'run-')), 'edited');
  const env = {
    ...process.env,
    TMPDIR: scratch,
    MUTATION: JSON.stringify({ source, flags, replacement, witness }),
    NODE_OPTIONS: `--import ${new URL('loader.js', import.meta.url)}`,
  };
  const main = fileURLToPath(new URL(`../${test}/main.ts`, import.meta.url));
  const command = ['--import', 'tsx', main, ...args, ...(test === 'chaos' ? [] : ['--failures=1'])];
  const said = await new Promise<string>((resolve) => {
    execFile(process.execPath, command, { env }, (_, stdout, stderr) => resolve(stdout + stderr));
  });
  if (!existsSync(witness)) throw new Error(`/${source}/ no longer fits the product. ${test} said:\n${said}`);
  return /(?:FAILED |\[cause\]: AssertionError\S* \S+ )(.*\n.*)/
    .exec(said)?.[1]
    .replace(/\s+/g, ' ')
    .slice(0, 200);
}

try {
  for (const name of names.length > 0 ? names : Object.keys(MUTANTS)) {
    if (!(name in MUTANTS)) throw new Error(`Choose from: ${Object.keys(MUTANTS).join(', ')}.`);
    for (const [test, args] of Object.entries(MUTANTS[name].caughtBy)) {
      const elapsed = stopwatch();
      const failure = await catches(test, args, MUTANTS[name].edit);
      console.log(`${name}, ${test}: ${failure ? 'caught' : 'MISSED'} in ${elapsed()}\n  ${failure ?? ''}`);
      if (failure === undefined) process.exitCode = 1;
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
