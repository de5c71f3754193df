import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { obtainTemporal } from '../../workers/stack/temporal-program.js';
import { startCommand } from '../support/command.js';
import { isRoot, scratch } from './harness.js';

const AS_NOBODY = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
const canRead = () =>
  spawnSync(AS_NOBODY[0], [
    ...AS_NOBODY.slice(1),
    process.execPath,
    '--check',
    fileURLToPath(new URL('../../scripts/build.js', import.meta.url)),
  ]).status === 0;

// For anyone but root, every other test shows this.
test.runIf(isRoot && canRead())(
  'a user who is not root starts the stack, and runs and verifies a job',
  async () => {
    const folder = scratch();
    chmodSync(folder, 0o777);
    const temporal = await obtainTemporal({
      env: process.env,
      signal: new AbortController().signal,
      progress() {},
    });
    copyFileSync(temporal.path, join(folder, 'temporal'));
    writeFileSync(join(folder, 'in.txt'), 'The parcel came late.\n');
    const env = {
      HOME: folder,
      STINT_HOME: join(folder, 'home'),
      STINT_CACHE: join(folder, 'cache'),
      STINT_TEMPORAL_BIN: join(folder, 'temporal'),
    };
    const stint = (args: string) =>
      startCommand(args.split(' '), { cwd: folder, env, under: AS_NOBODY }).done;
    try {
      const run = await stint('run in.txt --out out --model extractive');
      expect(run.code, run.said).toBe(0);
      expect((await stint('verify out')).code).toBe(0);
      expect(readFileSync(join(folder, 'out/results.jsonl'), 'utf8')).toContain('The parcel came late.');
    } finally {
      await stint('down');
    }
  },
);
