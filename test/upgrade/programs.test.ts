import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readAgentFile } from '../../client/agent/job-file.js';
import { readJobFile } from '../../client/jobs/job-file.js';
import { installed } from '../../core/environment/installation.js';
import { releases } from './releases.js';

describe.for(releases())('of release $version', (release) => {
  test('a program compiles against the built package', () => {
    const options =
      '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2022 --types node';
    const { stdout, status } = spawnSync(
      process.execPath,
      [installed('node_modules/typescript/bin/tsc'), ...options.split(' '), release.path('program.ts')],
      { cwd: installed(''), encoding: 'utf8' },
    );
    expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
  });

  test.for(release.list('job-files'))('%s is still a job file', (name) => {
    const read = name.startsWith('agent') ? readAgentFile : readJobFile;
    expect(() => read(release.path(`job-files/${name}`))).not.toThrow();
  });

  test('the migrations are unchanged, and still the first to run', () => {
    const names = release.list('migrations');
    const today = (name: string) => readFileSync(installed(`db/migrations/${name}`), 'utf8');
    const { entries } = JSON.parse(today('meta/_journal.json'));
    expect(entries.slice(0, names.length).map(({ tag }: { tag: string }) => `${tag}.sql`)).toEqual(names);
    for (const name of names)
      expect(today(name), 'Add a migration: `npm run migration`').toBe(release.read(`migrations/${name}`));
  });
});
