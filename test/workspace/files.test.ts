import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  hashFile,
  listTools,
  readText,
  reconcile,
  shape,
  takeSnapshot,
} from '../../activities/agent/workspace/index.js';
import { jobWith, put } from './support.js';

test('a large file is read a page at a time, and the pages add up to the file', async () => {
  const lines = Array.from({ length: 3000 }, (_, index) => `line ${index + 1} é`);
  const job = await jobWith({
    'big.txt': `${lines.join('\r\n')}\r\n`,
    'wide.json': `${'x'.repeat(20_000)}END`,
  });
  const seen: string[] = [];
  for (let from = 1; from; ) {
    const outcome = await job.call('read', { path: 'big.txt', from });
    expect(shape(outcome)).toBe(outcome.output);
    seen.push(...[...outcome.output.matchAll(/^\d+\t(.*)$/gm)].map((match) => match[1]));
    from = Number(/3,000 lines in all; more from (\d+)/.exec(outcome.output)?.[1]);
  }
  expect(seen).toEqual(lines);
  expect((await job.call('read', { path: 'big.txt', from: 7, to: 7 })).output).toMatch(/^7\tline 7 é\n\[/);
  expect((await job.call('read', { path: 'wide.json' })).output).toContain('more from 1, column 19999]');
  expect((await job.call('read', { path: 'wide.json', column: 20_000 })).output).toBe('1\txEND');
  expect((await job.call('search', { pattern: 'END' })).output).toMatch(/^wide.json:1:20001\t…x+END$/);
});

test('listing and searching skip what is ignored, unless asked to look there', async () => {
  const job = await jobWith({
    '.gitignore': 'dist/\n',
    'src/a.js': 'const Needle = 1;\n',
    'src/deep/b.ts': 'needle\n',
    'dist/a.js': 'needle\n',
    'node_modules/p/index.js': 'needle\n',
    'blob.bin': Buffer.from('needle\0'),
  });
  const output = async (name, input) => (await job.call(name, input)).output;
  expect(await output('search', { pattern: 'needle' })).toBe(
    'src/a.js:1\tconst Needle = 1;\nsrc/deep/b.ts:1\tneedle',
  );
  expect(await output('search', { pattern: 'Needle', glob: '*.ts' })).toBe('[no match]');
  expect(await output('search', { pattern: 'needle', path: 'node_modules' })).toContain('p/index.js:1');
  expect(await output('list', { path: 'src' })).toBe('src/a.js\t18 bytes\nsrc/deep/');
  expect(await output('list', { glob: '*.js' })).toBe('src/a.js\t18 bytes');
});

test('no file tool leaves the workspace or writes .git, by any path or link', async () => {
  const job = await jobWith({ '.git/config': 'mine', 'vendor/.git/HEAD': 'theirs', 'a.txt': 'a' });
  put(job.base, { 'outside/decoy': 'decoy', 'workspace-2/decoy': 'decoy' });
  symlinkSync('../outside', join(job.root, 'out'));
  symlinkSync('../outside/new', join(job.root, 'dangling'));
  symlinkSync('.git', join(job.root, 'alias'));
  for (const path of [
    '../outside/decoy',
    join(job.base, 'workspace-2/decoy'),
    'out/decoy',
    'out/x/y',
    'dangling',
  ]) {
    expect((await job.call('read', { path })).failure?.class).toBe('outside-workspace');
    expect((await job.call('write', { path, content: 'x' })).failure?.class).toBe('outside-workspace');
    expect(await hashFile(job.workspace, path)).toBeNull();
    expect(await readText(job.workspace, path)).toBeNull();
  }
  for (const path of ['.git/config', 'alias/hooks/pre-commit', 'vendor/.git/HEAD', '.GIT/x']) {
    expect((await job.call('write', { path, content: 'x' })).failure?.class).toBe('denied');
  }
  expect((await job.call('search', { pattern: 'decoy' })).output).toBe('[no match]');
  expect(readdirSync(join(job.base, 'outside'))).toEqual(['decoy']);
  expect((await job.call('read', { path: join(job.root, 'a.txt') })).output).toBe('1\ta');
  expect(await hashFile(job.workspace, 'a.txt')).toMatch(/^ca978112/);
});

test('bad input comes back as a value', async () => {
  const job = await jobWith({
    'a.txt': 'one one\n',
    'slow.txt': `${'a'.repeat(60)}!`,
    'old.txt': Buffer.from([0xe9, 0x61]),
  });
  execFileSync('mkfifo', [join(job.root, 'pipe')]);
  symlinkSync('loop', join(job.root, 'loop'));
  for (const [name, input, kind] of [
    ['fly', {}, 'unknown-tool'],
    ['constructor', {}, 'unknown-tool'],
    ['read', null, 'bad-input'],
    ['read', { file: 'a.txt' }, 'bad-input'],
    ['read', { path: 'a\0' }, 'bad-input'],
    ['read', { path: 'loop' }, 'bad-input'],
    ['read', { path: 'a.txt', from: 9 }, 'bad-input'],
    ['read', { path: 'nope' }, 'not-found'],
    ['read', { path: 'pipe' }, 'not-a-file'],
    ['write', { path: '.', content: '' }, 'not-a-file'],
    ['write', { path: 'a.txt/b', content: '' }, 'not-a-folder'],
    ['edit', { path: 'a.txt', old: 'one', new: 'two' }, 'ambiguous'],
    ['edit', { path: 'a.txt', old: 'six', new: 'two' }, 'no-match'],
    ['edit', { path: 'old.txt', old: 'a', new: 'b' }, 'binary'],
    ['search', { pattern: '(' }, 'bad-input'],
    ['search', { pattern: '^(a+)+$' }, 'timeout'],
    ['shell', { command: `: ${'x'.repeat(3_000_000)}` }, 'bad-input'],
  ] as const) {
    expect([name, (await job.call(name, input)).failure?.class]).toEqual([name, kind]);
  }
  await expect(listTools(job.workspace, ['raed'])).rejects.toThrow('"raed"');
});

test('an edit changes only what it names', async () => {
  const job = await jobWith({ 'run.sh': '\uFEFFa\r\nb\r\nb\r\n' });
  chmodSync(join(job.root, 'run.sh'), 0o750);
  await job.call('edit', { path: 'run.sh', old: 'a\nb', new: '$&\nc' });
  expect(job.text('run.sh')).toBe('\uFEFF$&\r\nc\r\nb\r\n');
  expect(statSync(join(job.root, 'run.sh')).mode & 0o777).toBe(0o750);
  expect(readdirSync(job.root)).toEqual(['run.sh']);
});

test.each(['a.txt', 'dist/a.txt'])('an interrupted edit of %s is reconciled from the disk', async (path) => {
  const job = await jobWith({ '.gitignore': 'dist\n', [path]: 'a\n' });
  const call = { name: 'edit', input: { path, old: 'a', new: 'ab' } };
  const before = await takeSnapshot(job.workspace);
  const fate = () => reconcile(job.workspace, job.policy, call, before);
  expect(await fate()).toEqual({ kind: 'repeatable' });
  const outcome = await job.call(call.name, call.input);
  expect(await fate()).toEqual({ kind: 'happened', outcome });
  job.put({ [path]: 'a person wrote this' });
  expect(await fate()).toEqual({ kind: 'unknown' });
});

test('a workspace that holds the state folder is refused', async () => {
  const { root } = await jobWith();
  await expect(takeSnapshot({ root, state: join(root, '.stint/job') })).rejects.toThrow("Stint's own state");
  expect(existsSync(join(root, '.stint'))).toBe(false);
});
