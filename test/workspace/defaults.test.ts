/** What is protected and hidden without the job's saying so. */
import { rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  keepIgnored,
  patchForModel,
  readText,
  revertIgnored,
  takeSnapshot,
} from '../../activities/agent/workspace/index.js';
import { jobWith } from './support.js';

const kinds = async (job, paths) =>
  Object.fromEntries(
    await Promise.all(
      paths.map(async (path) => [path, (await job.gate('write', { path, content: '' })).kind]),
    ),
  );

test('existing tests and runner settings need approval, unless a check calls them editable', async () => {
  const expected = {
    'test/a.js': 'approve',
    'test/fixtures/want.json': 'approve',
    'src/a.spec.ts': 'approve',
    'pkg/a_test.go': 'approve',
    'app/test_a.py': 'approve',
    'pkg/package.json': 'approve',
    'test/b.js': 'allow',
    'src/latest.js': 'allow',
    'specs/plan.md': 'allow',
  };
  const absent = {
    'vitest.config.ts': 'approve',
    'new/conftest.py': 'approve',
    'jest.config.js': 'allow',
    'test/new.js': 'allow',
  };
  const files = Object.fromEntries(Object.keys(expected).map((path) => [path, 'x']));
  const job = await jobWith(files, {
    checks: [{ run: 'true', editable: ['test/b.js', 'jest.config.js'] }, { run: 'ls' }],
  });
  expect(await kinds(job, Object.keys({ ...expected, ...absent }))).toEqual({ ...expected, ...absent });

  await job.shell('echo | tee test/a.js test/b.js test/new.js .mocharc.json jest.config.js; mv src old');
  expect(
    ['test/a.js', 'src/a.spec.ts', '.mocharc.json', 'test/b.js', 'test/new.js', 'jest.config.js'].map(
      job.text,
    ),
  ).toEqual(['x', 'x', null, '\n', '\n', '\n']);

  const fresh = await jobWith({}, { checks: [{ run: 'npm test' }] });
  expect(await kinds(fresh, ['vitest.config.ts'])).toEqual({ 'vitest.config.ts': 'allow' });
});

test('installed packages are read-only, but for the folders that tools scratch in, until the job opens them', async () => {
  const job = await jobWith({ 'node_modules/jest/a.js': 'x', 'env/pyvenv.cfg': 'x' });
  const { output } = await job.shell(
    'rm -rf node_modules env; echo kept > node_modules/.cache/a && cat node_modules/.cache/a',
  );
  expect(output).toMatch(/^kept\nError: \w+ is protected. Installed packages/m);
  expect(['node_modules/jest/a.js', 'env/pyvenv.cfg'].map(job.text)).toEqual(['x', 'x']);
  expect(await kinds(job, ['node_modules/jest/a.js'])).toEqual({ 'node_modules/jest/a.js': 'deny' });
  job.workspace.sandbox.write = ['node_modules'];
  expect((await job.shell('rm -r node_modules/jest')).failure).toBeNull();
});

const TOKEN = 'made-up-9f8e7d6c5b4a';
const KEY = `-----BEGIN PRIVATE KEY-----\nMADEUPMADEUPMADEUPMADEUP==\n-----END PRIVATE KEY-----\n`;
const SECRETS = {
  '.env': `# Settings for this machine\nNODE_ENV=production\nexport API_TOKEN="${TOKEN}"\nDB=postgres://app:Made-up-pw@db/app\n`,
  'config/deploy_key': KEY,
  'config/credentials.json': '{"id":"a","secret":"made-up-json"}',
};
const LEAK = /made-?up/i;

test('no tool shows a secret, in any spelling, and tests still read it', async () => {
  const test = `. ./.env; echo "$NODE_ENV $API_TOKEN"; echo "x$API_TOKEN" | base64; cat .env config/*; cp .env copy.txt; test "$API_TOKEN"`;
  const job = await jobWith(
    { ...SECRETS, '.env.example': 'API_TOKEN=\n', 'check.sh': test },
    { checks: [{ run: 'sh check.sh' }], before: (root) => symlinkSync('.env', join(root, 'alias')) },
  );
  const [check] = await job.checks();
  expect(check.passed).toBe(true);
  expect(check.outcome.output).toMatch(/^production \[hidden secret\]\n.{0,6}\[hidden secret\]/);
  const asTest = await job.shell('sh check.sh 2>&1 | tail -n 20');
  expect(asTest.output).toContain('production [hidden secret]');

  const outcomes = [check.outcome, asTest];
  for (const path of [...Object.keys(SECRETS), 'alias', 'copy.txt'])
    outcomes.push(await job.call('read', { path }));
  outcomes.push(await job.call('search', { pattern: 'made' }), await job.shell('grep -ri made .'));
  expect(outcomes.map(({ output }) => output).join()).not.toMatch(LEAK);
  expect((await job.shell('rev .env alias config/* | rev | tr a-z A-Z')).output).not.toMatch(LEAK);
  await job.shell('mv config moved; rm .env');
  expect((await job.shell('tr A-Z a-z < moved/deploy_key')).output).toContain('stand-in');
  expect(job.text('.env')).toBe(SECRETS['.env']);
  expect(await readText(job.workspace, '.env')).toBeNull();
  expect((await job.call('read', { path: '.env.example' })).output).toBe('1\tAPI_TOKEN=');
  expect((await job.gate('write', { path: 'copy.txt', content: 'A=[hidden secret]' })).kind).toBe('deny');

  job.put({ '.env': 'API_TOKEN=rotated-0123456789\n' });
  rmSync(join(job.root, 'copy.txt'));
  expect(
    await patchForModel(job.workspace, job.policy.baseline, await takeSnapshot(job.workspace)),
  ).not.toMatch(LEAK);
});

test('a job can open a secret or name another, and what the agent makes itself is not hidden from it', async () => {
  const job = await jobWith({ ...SECRETS, 'prod.cfg': 'x' }, { secrets: ['!.env', 'prod.cfg'] });
  expect((await job.call('read', { path: '.env' })).output).toContain(TOKEN);
  expect((await job.call('read', { path: 'prod.cfg' })).failure?.class).toBe('denied');
  await job.call('write', { path: '.env.test', content: 'A=1\n' });
  await job.shell('echo B=2 > test.key');
  expect((await job.shell('cat .env.test test.key')).output).toBe('A=1\nB=2\n');
});

test("a revert brings back the ignored files that steps destroyed, and leaves other programs' changes", async () => {
  const job = await jobWith({
    '.gitignore': 'data/\n*.log\n',
    'data/a.db': 'one',
    'data/tls.key': KEY,
    'server.log': 'old',
  });
  const { workspace } = job;
  async function step(turn, work) {
    await keepIgnored(workspace);
    await work();
    await keepIgnored(workspace, turn);
  }
  await step(1, () => job.shell('printf two > data/a.db'));
  job.put({ 'server.log': 'new' });
  await step(2, () => rmSync(join(job.root, 'data'), { recursive: true }));
  expect(await takeSnapshot(workspace)).toBe(job.policy.baseline);
  const after = async (turn) => {
    await revertIgnored(workspace, turn, 3);
    return ['data/a.db', 'server.log'].map(job.text);
  };
  expect(await after(1)).toEqual(['two', 'new']);
  expect(statSync(join(job.root, 'data/tls.key')).mode & 0o077).toBe(0);
  expect(await after(0)).toEqual(['one', 'new']);
  expect(await after(2)).toEqual([null, 'new']);
});
