import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readAgentFile } from '../../client/agent/job-file.js';
import { readJobFile } from '../../client/jobs/job-file.js';
import { installed } from '../../core/environment/installation.js';
import { releases } from './releases.js';
import { breaches, surface } from './surface/index.js';
import { factsOfSchema } from './surface/schemas.js';

describe.for(releases())('of release $version', (release) => {
  test('every export, command, flag, route, field, code, variable and key is kept', async () => {
    const before = release.read('surface.txt').trimEnd().split('\n');
    const advice = 'Programs rely on these. Add beside them: see docs/upgrading.md';
    expect(breaches(before, await surface()), advice).toEqual([]);
  });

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

test('an addition keeps the surface, and a removal, a new demand or a new null does not', () => {
  const text = { type: 'string' };
  const was = { properties: { a: text, b: text }, required: ['a'] };
  const changed = (direction: 'taken' | 'given', changes: object) =>
    breaches(factsOfSchema('x', was, direction), factsOfSchema('x', { ...was, ...changes }, direction));

  const added = { properties: { ...was.properties, c: { properties: { d: text }, required: ['d'] } } };
  expect(
    [changed('taken', added), changed('given', added), changed('taken', { required: [] })].flat(),
  ).toEqual([]);
  expect(changed('taken', { properties: { a: text } })).toContain('no longer true: x.b');
  expect(changed('taken', { required: ['a', 'b'] })).toEqual(['new demand: x requires b']);
  expect(changed('given', { required: [] })).toEqual(['no longer true: x.a is always there']);
  expect(changed('given', { properties: { a: { type: ['string', 'null'] }, b: text } })).toEqual([
    'no longer true: x.a is string',
  ]);
});
