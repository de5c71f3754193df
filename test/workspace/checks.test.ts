import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shape, unmatchedRules } from '../../activities/agent/workspace/index.js';
import { parseItems } from '../../core/agent/items.js';
import { checkSchema } from '../../schema/agent/checks.js';
import { ruleSchema } from '../../schema/agent/rules.js';
import { jobWith } from './support.js';

const sandbox = { allowUnsandboxed: process.platform !== 'linux' };
const writable = async (job, paths) => {
  const verdicts = await Promise.all(paths.map((path) => job.gate('write', { path, content: '' })));
  return paths.filter((_, index) => verdicts[index].kind === 'allow');
};
const complaints = async (job) =>
  (await job.checks()).map(({ outcome }) => outcome.output.replaceAll('Error: ', ''));

test('a protected path is protected under every name', async () => {
  const job = await jobWith(
    { 'migrations/1.sql': '', 'real/settings.json': '' },
    {
      rules: [
        'Be kind.',
        {
          text: 'Leave {{ item.id }}.',
          protect: ['migrations/', '*.lock', 'link.json', 'app/[id]', 'done/{{ item.id }}'],
        },
      ],
      item: { id: 'a*' },
      before(root) {
        symlinkSync('migrations', join(root, 'alias'));
        symlinkSync('real/settings.json', join(root, 'link.json'));
      },
    },
  );
  const denied = [
    'migrations/2.sql',
    './x/../migrations/.a\nb',
    'alias/1.sql',
    'x/y.lock',
    'real/settings.json',
    'app/[id]/page.ts',
    'done/a*',
  ];
  const allowed = ['migrations.md', 'real/other.json', 'done/ab'];
  expect(await writable(job, [...denied, ...allowed])).toEqual(allowed);
  expect(await job.gate('edit', { path: 'alias/1.sql', old: 'a', new: 'b' })).toMatchObject({
    kind: 'deny',
    rule: 'Leave a*.',
  });
});

test('a rule denies a tool or a pattern, and a denial outranks an approval', async () => {
  const job = await jobWith(
    {},
    {
      rules: [
        { text: 'Ask before commands.', approve: 'shell' },
        { text: 'Never push.', deny: { tool: 'shell', matches: '\\bgit\\s+push' } },
        { text: 'No secrets.', deny: [{ argument: 'path', matches: '^secrets/' }, 'sea*'] },
      ],
    },
  );
  expect(await job.gate('shell', { command: 'ls' })).toEqual({
    kind: 'approve',
    rule: 'Ask before commands.',
    reason: 'it calls shell',
  });
  expect(shape(await job.shell('ls; GIT  push'))).toMatch(/denied.*\n.*Never push\./);
  expect((await job.gate('read', { path: './a/../secrets/x' })).kind).toBe('deny');
  expect((await job.gate('search', { pattern: 'x' })).kind).toBe('deny');
  expect((await job.gate('write', { path: 'a', content: 'secrets/' })).kind).toBe('allow');
  expect(unmatchedRules(job.policy.rules, job.policy.tools)).toEqual([]);
  const typos = ruleSchema.parse({ text: 'x', deny: ['shel', { tool: 'shell', argument: 'cmd' }] });
  expect(unmatchedRules([typos], job.policy.tools)).toHaveLength(2);
  for (const bad of [{ protect: '../x' }, { deny: {} }, { deny: { matches: '(' } }, { protects: 'x' }]) {
    expect(ruleSchema.safeParse({ text: 'x', ...bad }).success).toBe(false);
  }
  expect(ruleSchema.array().parse(job.policy.rules)).toEqual(job.policy.rules);
});

test('the files that decide a check are protected, and the work that it judges is not', async () => {
  const scripts = {
    pretest: 'sh tools/pre.sh',
    test: 'node --test test/a.test.js && npm run lint',
    lint: 'node -r ./hook.js lint.js src/a.js',
  };
  const names = [
    'tools/pre.sh',
    'hook.js',
    'lint.js',
    'sub/verify.py',
    'sub/Makefile',
    'grade.sh',
    'list.json',
    'test/a.test.js',
  ];
  const work = ['src/a.js', 'README.md', 'app.js'];
  const job = await jobWith(
    {
      ...Object.fromEntries([...names, ...work].map((name) => [name, ''])),
      'package.json': JSON.stringify({ scripts }),
    },
    {
      checks: [
        { run: 'CI=1 npm test', depends: 'fixtures/' },
        { run: 'cd sub && python3 "verify.py" ../README.md; make check' },
        { run: './grade.sh | grep -q ok README.md && node solution.js' },
        { run: 'node app.js', editable: 'app.js' },
        { copied: 'out.json', fields: ['id'], source: 'list.json' },
      ],
    },
  );
  const absent = ['.npmrc', 'node_modules/.bin/node', 'sub/GNUmakefile', 'fixtures/new'];
  expect(await writable(job, [...names, ...absent, 'package.json', ...work, 'solution.js'])).toEqual([
    ...work,
    'solution.js',
  ]);
});

test('a check passes on the work, and fails once its own files differ from the baseline', async () => {
  const script = 'grep -q 42 answer || { echo "Error: wrong"; exit 1; }';
  const job = await jobWith(
    { 'check.sh': script, answer: '41' },
    { checks: [{ run: 'sh check.sh' }], sandbox },
  );
  expect(shape((await job.checks())[0].outcome)).toBe(
    'Failed: check sh check.sh (exit 1; retry only after a change)\nError: wrong',
  );
  await job.shell('echo true > check.sh');
  expect(job.text('check.sh')).toBe(script);
  job.put({ 'check.sh': 'true' });
  expect(await job.checks()).toMatchObject([
    { passed: false, outcome: { failure: { class: 'check-edited' } } },
  ]);
  job.put({ 'check.sh': script, answer: '42' });
  expect(await job.checks()).toMatchObject([{ passed: true }]);
});

test("an item's value is one word of a command, however it is quoted", async () => {
  const id = `a  b'"; touch ran; $(touch ran) \`touch ran\` *`;
  const run = `printf '[%s]\\n' {{item.id}} "<{{ item.id }}>" '<{{ item.id }}>' "$(printf %s {{ item.id }})"`;
  const job = await jobWith(
    {},
    { checks: [{ run }, { run: 'echo {{ item.nope }}' }], item: { id }, sandbox },
  );
  const [filled, missing] = await job.checks();
  expect(filled.outcome.output).toBe(`[${id}]\n[<${id}>]\n[<${id}>]\n[${id}]\n`);
  expect(missing.outcome.failure?.class).toBe('bad-check');
  expect(job.text('ran')).toBeNull();
});

test('missing, empty and blank template files fail, each with its place', async () => {
  const job = await jobWith(
    {
      empty: ' \n',
      'out/a.md':
        '# Bug\n\n- **File:**\n- **Line:** TBD\n\n## Cause\n<!-- say why -->\n\n## Fix\n[Describe the fix]\n',
      'out/b.json': '{"a":[{"b":""}]}',
    },
    {
      checks: [
        { exists: ['empty', 'none/*.md'] },
        { filled: 'out/*.md', sections: ['Impact'] },
        { filled: 'out/b.json' },
      ],
    },
  );
  expect(await complaints(job)).toEqual([
    'empty is empty.\nnone/*.md does not exist.',
    [
      'out/a.md has no section "Impact".',
      'out/a.md:3: the field "File" is blank.',
      'out/a.md:4 has the placeholder "TBD".',
      'out/a.md:6: the section "Cause" is empty.',
      'out/a.md:10 has the placeholder "[Describe the fix]".',
    ].join('\n'),
    'out/b.json > a > 0 > b is blank.',
  ]);
  job.put({
    empty: 'x',
    'none/a.md': 'x',
    'out/b.json': '{"a":0}',
    'out/a.md': '# Bug\n\nSteps:\n\n1. Remove the `TODO`.\n\n## Impact\n```\n# TODO\n```\n',
  });
  expect(await complaints(job)).toEqual(['', '', '']);
  expect(checkSchema.array().parse(job.policy.checks)).toEqual(job.policy.checks);
});

test('fields must equal their source', async () => {
  const job = await jobWith(
    {
      'list.csv': 'id,total\n1,10\n2,20\n3,30\n',
      'copy.jsonl': '{"id":2,"total":21}\n{"id":2,"total":20}\n{"id":9}\n{"id":1,"total":10}\n',
      'B1.md': '- **File**: `a.js`\n- **Line number:** 13\n',
    },
    {
      item: { id: 'B1', file: 'a.js', at: { line: 12 } },
      checks: [
        { copied: '{{ item.id }}.md', fields: { file: 'file', line_number: 'at.line' } },
        { copied: 'copy.jsonl', source: 'list.csv', key: 'id', fields: ['total'] },
      ],
    },
  );
  expect(await complaints(job)).toEqual([
    'B1.md: "line_number" is "13", but in the item it is 12.',
    [
      'copy.jsonl (id 2): "total" is 21, but in list.csv it is "20".',
      'copy.jsonl (id 2) occurs more than once.',
      'copy.jsonl (id 9) is not in list.csv.',
      'copy.jsonl has no entry with id "3".',
    ].join('\n'),
  ]);
  job.put({
    'B1.md': '---\nfile: a.js\n---\n## Line number\n12\n',
    'copy.jsonl': [3, 1, 2].map((id) => JSON.stringify({ id, total: id * 10 })).join('\n'),
  });
  expect(await complaints(job)).toEqual(['', '']);
});

test("a notice's script is protected, and so are a later phase's check files that were there at first", async () => {
  const job = await jobWith({ 'tell.sh': '', 'grade.sh': '', 'test/old.js': '' });
  const checks = checkSchema.array().parse([{ run: 'sh grade.sh && sh new.sh', depends: 'test/' }]);
  Object.assign(job.policy, { notify: 'cat | ./tell.sh', later: { checks, origin: job.policy.baseline } });
  const fresh = ['new.sh', 'test/new.js'];
  expect(await writable(job, ['tell.sh', 'grade.sh', 'test/old.js', ...fresh])).toEqual(fresh);
});

test('no module can be planted beside a script that runs outside the sandbox', async () => {
  const job = await jobWith({ 'ops/tell.py': '', 'ops/old.py': '' });
  Object.assign(job.policy, { notify: 'python3 ops/tell.py' });
  const free = ['ops/old.py', 'ops/notes.md', 'json.py'];
  expect(await writable(job, ['ops/json.py', 'ops/os/__init__.py', ...free])).toEqual(free);
});

test('a value is compared whole, whether it is wrapped or fenced, under its name as written', async () => {
  const source = `## Bug
- **Spec basis:** Totals are rounded
  half to even.
- **Code:**
  \`\`\`js
  total = sum(lines);
  return total;
  \`\`\`
- **File:** a.js
`;
  const fields = ['Spec basis', 'Code', 'file'];
  const job = await jobWith(
    { 'BUGS.md': source },
    {
      item: parseItems('BUGS.md', source, fields)[0].values,
      checks: [
        { copied: 'a.md', fields },
        { copied: 'a.md', fields, source: 'BUGS.md' },
      ],
    },
  );
  const verdicts = async (basis, code) => {
    job.put({
      'a.md': `Spec basis: ${basis}\n\nCode:\n\n\`\`\`\n${code}\n\`\`\`\n\nFile: a.js\n\nMy own words.\n`,
    });
    return (await job.checks()).map(({ passed }) => passed);
  };
  const code = 'total = sum(lines);\nreturn total;';
  expect(await verdicts('Totals are\nrounded half to even.', code)).toEqual([true, true]);
  expect(await verdicts('Totals are rounded\n  half up.', code)).toEqual([false, false]);
  expect(await verdicts('Totals are rounded', code)).toEqual([false, false]);
  expect(await verdicts('Totals are rounded half to even.\nOr up.', code)).toEqual([false, false]);
  expect(await verdicts('Totals are rounded half to even.', 'total = sum(lines);')).toEqual([false, false]);
});
