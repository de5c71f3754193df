import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  exactPatchFrom,
  hashFile,
  listChanges,
  patchBetween,
  restoreSnapshot,
  takeSnapshot,
} from '../../activities/agent/workspace/index.js';
import { jobWith, put } from './support.js';

function contentOf(folder, prefix = '') {
  return readdirSync(folder)
    .sort()
    .flatMap((name) => {
      const path = join(folder, name);
      const stats = lstatSync(path);
      if (stats.isDirectory()) return contentOf(path, `${prefix}${name}/`);
      return [
        [
          prefix + name,
          stats.isSymbolicLink()
            ? `-> ${readlinkSync(path)}`
            : `${stats.mode & 0o100} ${readFileSync(path, 'hex')}`,
        ],
      ];
    });
}

test('ids are equal exactly when the content is, and any snapshot can be restored over any other', async () => {
  const job = await jobWith();
  put(job.base, { 'outside/b': 'decoy' });
  const names = fc.constantFrom('a', 'a/b', 'a/b/c', 'new\nline', '-é "q"', '__proto__');
  const steps = fc.sample(fc.tuple(names, fc.constantFrom('text', 'bytes', 'program', 'link', 'gone')), {
    seed: 3,
    numRuns: 16,
  });
  const seen = new Map();
  for (const [name, kind] of steps) {
    const path = join(job.root, name);
    for (const above of ['a', 'a/b'].filter((each) => name.startsWith(`${each}/`))) {
      const found = lstatSync(join(job.root, above), { throwIfNoEntry: false });
      if (found && !found.isDirectory()) rmSync(join(job.root, above));
    }
    rmSync(path, { recursive: true, force: true });
    job.put({ [name]: kind === 'bytes' ? Buffer.from([0, 255, 13, 10]) : 'text' });
    if (kind === 'program') chmodSync(path, 0o755);
    if (kind === 'link' || kind === 'gone') rmSync(path);
    if (kind === 'link') symlinkSync(join(job.base, 'outside'), path);
    const content = JSON.stringify(contentOf(job.root));
    const id = await takeSnapshot(job.workspace);
    expect(seen.get(content) ?? id).toBe(id);
    seen.set(content, id);
  }
  expect(new Set(seen.values()).size).toBe(seen.size);
  for (const [content, id] of [...seen].sort(([, a], [, b]) => a.localeCompare(b))) {
    await restoreSnapshot(job.workspace, id);
    expect(JSON.stringify(contentOf(job.root))).toBe(content);
  }
  expect(contentOf(join(job.base, 'outside'))).toHaveLength(1);
});

test("the user's git state and settings neither matter nor change, and nested repositories are covered", async () => {
  const git = (cwd, ...args) =>
    execFileSync('git', args, { cwd, env: { PATH: process.env.PATH }, stdio: 'pipe' });
  const job = await jobWith(
    {
      '.gitattributes': '* text eol=lf ident filter=loud\n',
      'a.txt': '$Id: x $\r\n',
      'vendor/lib/b.txt': 'b\n',
    },
    {
      before(root) {
        for (const folder of [join(root, 'vendor/lib'), root]) git(folder, 'init', '--template=');
        git(root, 'add', 'a.txt');
        put(root, {
          '../gitconfig': '[filter "loud"]\nclean = false\nrequired = true\n[diff]\nnoprefix = true\n',
        });
        vi.stubEnv('GIT_CONFIG_GLOBAL', join(root, '../gitconfig'));
        vi.stubEnv('GIT_INDEX_FILE', join(root, '.git/index'));
        onTestFinished(() => void vi.unstubAllEnvs());
      },
    },
  );
  const before = contentOf(job.root);
  job.put({ 'a.txt': 'new\n', 'vendor/lib/b.txt': 'c\n', 'vendor/lib/c.txt': 'c\n' });
  expect(await listChanges(job.workspace, job.policy.baseline)).toEqual([
    { path: 'a.txt', kind: 'changed' },
    { path: 'vendor/lib/b.txt', kind: 'changed' },
    { path: 'vendor/lib/c.txt', kind: 'added' },
  ]);
  expect(await patchBetween(job.workspace, job.policy.baseline)).toContain(
    '+++ b/vendor/lib/b.txt\n@@ -1 +1 @@\n-b\n+c\n',
  );
  await restoreSnapshot(job.workspace, job.policy.baseline);
  expect(contentOf(job.root)).toEqual(before);
});

test('ignored files are left alone, but nothing that a file tool wrote is, and .gitignore hides nothing later', async () => {
  const job = await jobWith(
    { '.gitignore': 'local.cfg\n*.log\nout/\n', 'local.cfg': 'A=1\n', 'pkg/.gitignore': '/tmp\n!keep.log\n' },
    { snapshots: { ignore: ['!out/'] } },
  );
  const { workspace, policy } = job;
  job.put({ 'x.log': '', 'node_modules/p/i.js': '', 'pkg/tmp/a': '', 'pkg/a/__pycache__/b': '' });
  expect(await takeSnapshot(workspace)).toBe(policy.baseline);

  await job.call('edit', { path: 'local.cfg', old: '1', new: '2' });
  await job.call('write', { path: 'node_modules/p/patch.js', content: 'x' });
  job.put({ '.gitignore': '*\n', 'hidden.js': '', 'pkg/keep.log': '', 'pkg/a/tmp': '', 'out/a': '' });
  const edited = await takeSnapshot(workspace);
  expect((await listChanges(workspace, policy.baseline, edited)).map(({ path }) => path)).toEqual([
    '.gitignore',
    'hidden.js',
    'local.cfg',
    'node_modules/p/patch.js',
    'out/a',
    'pkg/a/tmp',
    'pkg/keep.log',
  ]);
  rmSync(join(job.root, 'local.cfg'));
  expect(await listChanges(workspace, edited)).toEqual([{ path: 'local.cfg', kind: 'removed' }]);

  await restoreSnapshot(workspace, policy.baseline);
  expect(['local.cfg', 'x.log', 'node_modules/p/i.js', 'node_modules/p/patch.js'].map(job.text)).toEqual([
    'A=1\n',
    '',
    '',
    null,
  ]);
  expect(await takeSnapshot(workspace)).toBe(policy.baseline);
});

test('a change that keeps the size and the time is seen, and so is a large file', async () => {
  const job = await jobWith({ a: 'one' }, { before: (root) => utimesSync(join(root, 'a'), 1000, 1000) });
  job.put({ a: 'two', large: Buffer.alloc(33 * 2 ** 20) });
  utimesSync(join(job.root, 'a'), 1000, 1000);
  const id = await takeSnapshot(job.workspace);
  expect(await restoreSnapshot(job.workspace, job.policy.baseline)).toHaveLength(2);
  await restoreSnapshot(job.workspace, id);
  expect([job.text('a'), lstatSync(join(job.root, 'large')).size]).toEqual(['two', 33 * 2 ** 20]);
});

test('what a kill leaves stops nothing, snapshots may overlap, and git cannot collect them', async () => {
  const job = await jobWith({ a: 'one', b: 'one' });
  const { workspace, policy } = job;
  const draft = '.stint-0123456789abcdef.tmp';
  put(workspace.state, { 'snapshots.git/index.lock': '', [`drafts/${draft}`]: join(job.root, draft) });
  job.put({ b: 'two', [draft]: 'half' });
  const ids = await Promise.all([1, 2, 3].map(() => takeSnapshot(workspace)));
  expect(new Set(ids).size).toBe(1);
  execFileSync('git', ['--git-dir', join(workspace.state, 'snapshots.git'), 'gc', '--prune=now', '--quiet']);
  expect(await restoreSnapshot(workspace, policy.baseline)).toEqual([{ path: 'b', kind: 'changed' }]);
  expect(await restoreSnapshot(workspace, policy.baseline)).toEqual([]);
  expect(readdirSync(job.root)).toEqual(['a', 'b']);
});

test('the patch that is kept of a restore brings back every byte', async () => {
  const job = await jobWith({ 'a.txt': 'a\n' });
  const files = { 'a.txt': Buffer.from('caf\xe9\n', 'latin1'), 'b.bin': Buffer.from([0, 255, 1]) };
  job.put(files);
  const input = await exactPatchFrom(job.workspace, job.policy.baseline);
  await restoreSnapshot(job.workspace, job.policy.baseline);
  execFileSync('git', ['apply'], { cwd: job.root, input });
  for (const [path, bytes] of Object.entries(files))
    expect(readFileSync(join(job.root, path))).toEqual(bytes);
});

test('an unreadable file has no hash', async () => {
  const job = await jobWith({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  chmodSync(job.base, 0o755);
  chmodSync(join(job.root, 'a.txt'), 0);
  // Root can read any file, so for root the test is made as another user.
  const user = process.geteuid();
  process.seteuid(user === 0 ? 65_534 : user);
  try {
    expect(await hashFile(job.workspace, 'a.txt')).toBeNull();
    expect(await hashFile(job.workspace, 'b.txt')).not.toBeNull();
  } finally {
    process.seteuid(user);
  }
});
