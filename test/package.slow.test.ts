/** Installs the package as users do, outside the checkout. It needs the npm registry. */
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { installed } from '../core/environment/installation.js';
import { messages, test } from './support/product.js';

const PROGRAM = `
import { Stint } from 'stint';
const stint = new Stint();
const job = await stint.submit({ records: ['The van left the depot an hour late.'], out: 'from-library' });
for await (const result of job.results()) console.log(result.status);
await stint.close();
`;

async function run(cwd: string, [command, ...args]: string[], env = {}) {
  // npm passes its own settings on to the scripts that it runs, and a user's shell has none of them.
  const clean = Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(name),
  );
  return (await promisify(execFile)(command, args, { cwd, env: { ...Object.fromEntries(clean), ...env } }))
    .stdout;
}

/** A repository of the files as they are now, with nothing installed or built. */
async function freshClone(folder: string) {
  const listed = await run(installed(''), [
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ]);
  for (const name of listed.split('\0').filter(Boolean)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    cpSync(installed(name), join(folder, name));
  }
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  for (const step of [['init'], ['add', '.'], ['commit', '-m', 'Test']]) await run(folder, [...git, ...step]);
  return folder;
}

async function tarball(folder: string) {
  await run(await freshClone(folder), ['npm', 'pack']);
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz')),
  );
}

const gitUrl = async (folder: string) => `git+file://${await freshClone(folder)}`;

test.for([
  ['a tarball', 'globally', tarball],
  ['a git URL', 'locally', gitUrl],
])(
  'installed from %s %s, it runs a batch',
  { timeout: 600_000 },
  async ([, where, source], { user, model }) => {
    const isLocal = where === 'locally';
    user.write('package.json', '{ "type": "module" }');
    const place = isLocal ? [] : ['--global', '--prefix', user.path('global')];
    await run(user.dir, [
      'npm',
      'install',
      '--no-audit',
      '--prefer-offline',
      ...place,
      await source(user.path('source')),
    ]);
    await run(user.dir, ['rm', '-rf', 'source']);

    const stint = user.path(isLocal ? 'node_modules/.bin/stint' : 'global/bin/stint');
    user.write('in.jsonl', messages(200));
    try {
      await run(user.dir, [stint, 'run', 'in.jsonl', '--out', 'out'], user.env);
      expect(user.results().map(({ status }) => status)).toEqual(Array(200).fill('ok'));
      expect(model.calls).toHaveLength(200);
      if (isLocal) {
        user.write('program.js', PROGRAM);
        expect(await run(user.dir, [process.execPath, 'program.js'], user.env)).toBe('ok\n');
      }
    } finally {
      // The next test's stack must be started from its own installation.
      await run(user.dir, [stint, 'down'], user.env);
    }
  },
);
