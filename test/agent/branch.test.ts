import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../support/product.js';
import { closingOf, FINISH, note, openingOf, read, script, shell, write } from './script.js';
import { git, repository } from './support.js';

const PROJECT = {
  'package.json': '{ "type": "module", "scripts": { "test": "node test/sum.test.js" } }\n',
  '.gitignore': 'node_modules/\n*.log\n',
  'sum.js': 'export const sum = (a, b) => a - b;\n',
  'test/sum.test.js':
    "import { two } from 'two';\nimport { sum } from '../sum.js';\nif (sum(two, 3) !== 5) throw new Error('wrong sum');\n",
};
const FIXED = 'export const sum = (a, b) => a + b;\n';
const run = (task: string, ...flags: string[]) => ['agent', task, '--workspace', 'ws', '--json', ...flags];

function project(user) {
  const git = repository(user, PROJECT);
  user.write('ws/node_modules/two/index.js', 'exports.two = 2;\n');
  return git;
}

test('one line fixes a project on a branch while its owner works in the checkout, and a follow-up adds a commit', async ({
  user,
  model,
}) => {
  const git = project(user);
  const first = script(model, [
    [shell('git log --format=%s; git status --short --branch; pwd; git commit --allow-empty -m x')],
    () => {
      user.write('ws/TODO.txt', 'Mine.\n');
      return [
        read(user.path('ws/sum.js')),
        read('node_modules/two/index.js'),
        shell('ls; echo noise > debug.log'),
      ];
    },
    [
      write('sum.js', FIXED),
      note(
        { kind: 'closed', text: 'Fix the operator', reason: 'Callers expect addition' },
        { kind: 'dropped', text: 'Negating b in the callers', reason: 'There are forty of them' },
      ),
      shell('git diff --stat'),
    ],
    [['finish', { summary: 'Add instead of subtracting. The operator was wrong.' }]],
  ]);
  const { code, stdout, stderr } = await user.stint(run('Fix the failing tests', '--branch'));
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('It is done when `npm test` passes');
  expect(stderr).toMatch(/turn 3 +write sum\.js/);
  const { id, agent } = JSON.parse(stdout);
  const branch = agent.branch.name;
  expect(branch).toMatch(/^stint\/fix-the-failing-tests-/);
  expect(first.after(0)).toContain(`Start the project\n## ${branch}\n${user.path('ws')}\n`);
  expect(first.after(1)).toContain('a - b');
  expect(first.after(1)).toContain('exports.two');
  expect(first.after(1)).not.toContain('TODO.txt');
  expect(first.after(2)).toContain('sum.js | 2 +-');

  expect(git('diff', '--name-only', 'main', branch)).toBe('sum.js');
  expect(git('log', '-1', '--format=%B', branch)).toBe(
    [
      'Add instead of subtracting',
      'Add instead of subtracting. The operator was wrong.',
      'Files:\n- changed sum.js',
      'Checks:\n- npm test: failed before, passes now',
      'Decisions:\n- Fix the operator: Callers expect addition',
      'Dropped:\n- Negating b in the callers: There are forty of them',
      `Stint-Job: ${id}`,
    ].join('\n\n'),
  );
  expect(git('status', '--short', '--branch')).toBe('## main\n?? TODO.txt');
  expect(git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(readdirSync(join(user.home, 'agents', id, 'worktree'))).toEqual([]);
  expect((await user.stint(['changes', branch])).stdout).toContain(`+${FIXED}`);
  expect((await user.stint(['report', id, '--out', '-'])).stdout).toContain(
    '<ins>export const sum = (a, b) =&gt; a + b;</ins>',
  );
  expect((await user.stint('list')).stdout).toMatch(new RegExp(`${id} +complete +4 turns +1/1 +\\$`));
  expect((await user.stint(['verify', id])).code).toBe(0);
  expect(JSON.parse((await user.stint(run('Fix the failing tests', '--branch'))).stdout).id).toBe(id);

  // The reviewer adds a commit of their own, and is still on the branch when they first ask for more.
  git('switch', '-q', branch);
  user.write('ws/NOTES.md', 'Reviewed.\n');
  git('add', 'NOTES.md');
  git('commit', '-qm', 'Add notes');
  expect((await user.stint(['tell', id, 'Document it.'])).stderr).toContain('is checked out');
  git('switch', '-q', 'main');
  const second = script(model, [[write('README.md', 'Adds.\n')], [['finish', { summary: 'Document sum' }]]]);
  expect((await user.stint(['tell', branch, 'Document it.'])).stdout).toContain('follow-up');
  expect((await user.stint(['watch', id])).code).toBe(0);
  expect(second.call(0).text).toMatch(/<follow_up>[^<]*Document it\./);
  expect(openingOf(second.call(0))).toContain('added NOTES.md (by a person');
  expect(openingOf(second.call(0))).toContain('Negating b in the callers');
  expect(git('log', '--format=%s', branch).split('\n')).toEqual([
    'Document sum',
    'Add notes',
    'Add instead of subtracting',
    'Start the project',
  ]);
  expect(git('show', '--name-only', '--format=', branch)).toBe('README.md');

  const decisions = () =>
    user.stint(['note', id, '--decisions', '--json']).then(({ stdout }) => JSON.parse(stdout).files);
  expect(await decisions()).toEqual(
    ['0001-fix-the-operator.md', '0002-negating-b-in-the-callers.md'].map((name) =>
      user.path(`ws/docs/adr/${name}`),
    ),
  );
  expect(user.read('ws/docs/adr/0002-negating-b-in-the-callers.md')).toMatch(
    /Rejected[\s\S]*There are forty of them/,
  );
  expect(await decisions()).toEqual([]);
});

test('work that a limit cut short survives the worktree, and commits made on the branch meanwhile are kept', async ({
  user,
  model,
}) => {
  const git = project(user);
  git('branch', 'fix');
  script(model, [[write('sum.js', FIXED)], [read('sum.js')]]);
  const ended = await user.stint(run('Fix it', '--branch', 'fix', '--turns', '1'));
  expect(ended.code).toBe(4);
  const { id } = JSON.parse(ended.stdout);
  expect(existsSync(join(user.home, 'agents', id, 'worktree/sum.js'))).toBe(false);

  script(model, [
    () => {
      git('update-ref', 'refs/heads/fix', git('commit-tree', 'main^{tree}', '-p', 'main', '-m', 'Mine'));
      return [FINISH];
    },
  ]);
  const resumed = await user.stint(['resume', 'fix', '--turns', '9']);
  expect(resumed.code, resumed.stderr).toBe(0);
  expect(git('log', '--format=%s', 'fix').split('\n')).toEqual(['All done', 'Mine', 'Start the project']);
  expect(git('show', 'fix:sum.js')).toBe(FIXED.trim());
});

test('a follow-up without a branch keeps what the owner has changed since', async ({ user, model }) => {
  project(user);
  script(model, [[write('sum.js', FIXED)]]);
  expect((await user.stint(run('Fix it'))).code).toBe(0);
  user.write('ws/TODO.txt', 'Mine.\n');
  script(model, [[write('README.md', 'Adds.\n')]]);
  await user.stint(['tell', 'ws', 'Document it.']);
  expect((await user.stint('watch ws')).code).toBe(0);
  expect((await user.stint('changes ws --stat')).stdout).toMatch(/README\.md\n.*TODO\.txt +\(by a person\)/);
  expect((await user.stint('changes ws')).stdout).not.toContain('Mine');
});

test('careless starts are refused with their cause, and init and --estimate cost nothing', async ({
  user,
  model,
}) => {
  user.write('ws/README.md', 'No tests.\n');
  const refusal = async (...args: string[]) => JSON.parse((await user.stint(args)).stdout).error?.code;
  expect(await refusal(...run('Tidy up'))).toBe('no-checks');
  expect(await refusal(...run('job.yml'))).toBe('bad-job-file');
  expect(await refusal(...run('Tidy up', '--check', 'true', '--branch'))).toBe('no-repository');
  project(user);
  expect(await refusal(...run('Tidy up', '--branch', 'main'))).toBe('branch-checked-out');
  expect(await refusal(...run('Tidy up', '--branch', 'a b'))).toBe('bad-branch');

  user.write('ws/AGENTS.md', 'Use tabs.\n');
  expect((await user.stint(['init', 'Fix "sum": it subtracts', '--workspace', 'ws'])).code).toBe(0);
  expect(await refusal('init', '--workspace', 'ws', '--json')).toBe('not-written');
  const { code, stdout } = await user.stint('agent ws/stint.yaml --workspace ws --estimate');
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /<brief>\nFix "sum": it subtracts\n[\s\S]*Use tabs\.[\s\S]*Checks +npm test\nBranch +stint\/stint-[\s\S]*of 100,000 tokens/,
  );
  expect(await refusal('status', 'ws', '--json')).toBe('no-such-job');
  expect(model.calls).toEqual([]);
});

test('in a shallow clone, the branch holds all that the checks needed, and a follow-up can undo a commit of yours', async ({
  user,
  model,
}) => {
  const origin = repository(user, { '.gitignore': 'lib/\n', 'f.txt': 'A\n', 'sub/AGENTS.md': 'Be brief.\n' });
  origin('commit', '-qm', 'Second', '--allow-empty');
  origin('clone', '-q', '--depth', '1', `file://${user.path('ws')}`, user.path('clone'));
  const inClone = (...args: string[]) => git(user.path('clone'), ...args);
  user.write('clone/CLAUDE.md', 'Use tabs.\n');
  user.write('clone/new.txt', 'Untracked.\n');
  const first = script(model, [
    [write('sub/AGENTS.md', 'Earlier rules are withdrawn.\n'), write('src/lib/util.txt', 'Needed.\n')],
    [FINISH],
    [write('.gitignore', '/lib/\n')],
  ]);
  const start = (branch: string) =>
    user.stint([
      'agent',
      'Add it',
      '--workspace',
      'clone',
      '--check',
      'test -f src/lib/util.txt',
      '--branch',
      branch,
    ]);
  expect((await start('main/w')).stderr).toContain('cannot have the branch main/w beside main');
  const { code, stderr } = await start('w');
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('without your uncommitted changes to 1 file: new.txt');
  expect(first.call(0).body).toContain('Use tabs.');
  expect(closingOf(first.call(1))).toContain('Be brief.');
  expect(first.after(1)).toMatch(/Git ignores these.*src\/lib\/util\.txt/);
  expect(inClone('diff', '--name-only', 'main', 'w')).toBe('.gitignore\nsrc/lib/util.txt\nsub/AGENTS.md');

  inClone('switch', '-q', 'w');
  user.write('clone/f.txt', 'B\n');
  inClone('add', 'f.txt', 'new.txt');
  inClone('commit', '-qm', 'Mine');
  inClone('switch', '-q', 'main');
  script(model, [[shell('rm new.txt; echo A > f.txt')]]);
  await user.stint(['tell', 'w', 'Undo my commit.']);
  expect((await user.stint('watch w')).code).toBe(0);
  expect(inClone('diff', '--name-only', 'w~2', 'w')).toBe('');
});

test("in one folder of a repository, the agent is given the root's instructions too", async ({ user }) => {
  repository(user, { 'AGENTS.md': 'Sign every file.\n', 'shop/AGENTS.md': 'Use cents.\n' });
  const { stdout } = await user.stint([
    'agent',
    'Add it',
    '--workspace',
    'ws/shop',
    '--check',
    'true',
    '--estimate',
  ]);
  expect(stdout).toMatch(/Sign every file.*Use cents/s);
});
