import { expect } from 'vitest';
import { runScripted } from '../../library/testing.js';
import { test } from '../support/product.js';
import {
  closingOf,
  FINISH,
  isLastChance,
  note,
  openingOf,
  read,
  resultsOf,
  script,
  shell,
  write,
} from './script.js';
import { AGENT, lines, setUp } from './support.js';

test("a project's instructions, imports and skills are given, and a folder's when the agent works there", async ({
  user,
  model,
}) => {
  setUp(
    user,
    {},
    {
      'AGENTS.md': 'Use tabs. See @docs/style.md, not `@docs/unused.md`, @.env or @../outside.md.\n',
      'CLAUDE.md': '@AGENTS.md\nBe brief.\n',
      'docs/style.md': 'Short names. @../AGENTS.md\n',
      'docs/unused.md': 'Unused words.\n',
      '.env': 'TOKEN=abcdef123456\n',
      'api/AGENTS.md': 'Version every route.\n',
      'api/users.js': '// users\n',
      'web/CLAUDE.md': 'No inline styles.\n',
      '.claude/skills/release/SKILL.md':
        '---\nname: release\ndescription: Use when: cutting a release\n---\nTag it twice.\n',
    },
  );
  user.write('outside.md', 'Private words.\n');
  const { call } = script(model, [
    [read('api/users.js')],
    [read('api/users.js', { from: 1 }), shell('cd web')],
    [read('.claude/skills/release/SKILL.md')],
  ]);
  expect((await user.stint(AGENT)).code).toBe(0);
  const times = (n: number, text: string) => JSON.stringify(call(n).request).split(text).length - 1;
  for (const text of [
    'Use tabs',
    'Be brief',
    'Short names',
    'release (.claude/skills/release/SKILL.md): Use when: cutting a release',
  ])
    expect(times(0, text), text).toBe(1);
  expect(call(0).text).not.toMatch(/Unused words|abcdef|Private words|Version every|Tag it twice/);
  expect(closingOf(call(1))).toContain('Version every route.');
  expect([
    times(1, 'No inline styles'),
    times(3, 'No inline styles'),
    times(3, 'Version every route'),
    times(3, 'Tag it twice'),
  ]).toEqual([0, 1, 1, 1]);
});

test('the shell shows what succeeded in order, keeps its folder and /tmp for a stint, and read reaches libraries', async ({
  user,
  model,
}) => {
  const source = lines(400, (n) =>
    n % 6 === 0 ? `    raise TypeError: ${n}` : `    value_${n} = compute(${n})`,
  );
  setUp(user, { limits: { stintTurns: 4 } }, { 'src/big.py': source });
  const { call } = script(model, [
    [
      shell('sed -n 1,400p src/big.py'),
      shell('grep -rn "absent|x" src'),
      shell('grep x missing.txt'),
      shell('cd src; echo kept > /tmp/mine'),
    ],
    [
      shell('ls; cat /tmp/mine'),
      ['search', { pattern: 'value_200 ', context: 1 }],
      read('/usr/bin/ldd', { to: 1 }),
      read('/etc/passwd'),
    ],
    [read('README.md')],
    [shell('ls; cat /tmp/mine')],
  ]);
  expect((await user.stint(AGENT)).code).toBe(0);
  const [listing, noMatch, broken] = resultsOf(call(1));
  expect([listing, noMatch]).toEqual([source.trimEnd(), '[no match]']);
  expect(broken).toMatch(/^Failed.*exit 2/);
  const [kept, found, library, outside] = resultsOf(call(2));
  expect(kept).toMatch(/^big\.py\nkept\n+\[working folder: src\]$/);
  expect(found).toMatch(/^src\/big\.py:199-\t.*\nsrc\/big\.py:200\t.*\nsrc\/big\.py:201-\t.*$/);
  expect(library).toContain('1\t#!');
  expect(outside).toContain('outside the workspace');
  expect(resultsOf(call(4)).at(-1)).toMatch(/README\.md[\s\S]*No such file/);
});

test('a stint that wrote no note is carried over by code, and its last turn may edit', async ({
  user,
  model,
}) => {
  setUp(user, { limits: { stintTurns: 3 } }, { 'a.txt': 'old\n' });
  const { call } = script(
    model,
    [
      [['note', { next: 'Rewrite a.txt' }]],
      [write('a.txt', 'new\n'), shell('echo 3 passed')],
      [write('b.txt', 'late\n')],
    ],
    { bare: true },
  );
  expect((await user.stint(AGENT)).code).toBe(0);
  expect(isLastChance(call(2))).toBe(true);
  expect(openingOf(call(3))).toMatch(
    /<diff>[\s\S]*-old\n\+new[\s\S]*\+late[\s\S]*<last_stint>[\s\S]*Wrote 1 line to a\.txt[\s\S]*echo 3 passed.*: ok\n {2}3 passed/,
  );
  expect(call(3).text).not.toContain('Rewrite a.txt');
});

test('a vague note is mended by its writer, and the restart test takes a paraphrase and discards no edit', async ({
  user,
  model,
}) => {
  setUp(user, { limits: { stintTurns: 3 } });
  const dropped = { kind: 'dropped', text: 'Caching in Redis' };
  const { call } = script(
    model,
    [
      [read('README.md')],
      [['list', {}]],
      [note({ ...dropped, reason: 'It did not work.' })],
      [note({ ...dropped, reason: 'Production has no Redis server', replaces: ['n1'] })],
      [
        ['recall', { dropped: [{ id: 'n2', why: 'caching in Redis' }], next: 'continue' }],
        write('a.txt', 'kept\n'),
        FINISH,
      ],
      [['recall', { dropped: [{ id: 'n2', why: "we couldn't deploy it" }], next: 'Ask to finish' }], FINISH],
    ],
    { bare: true },
  );
  expect((await user.stint(AGENT)).code).toBe(0);
  expect(resultsOf(call(3))[0]).toContain('could not use n1');
  expect(closingOf(call(3))).toContain('Call note again');
  expect(resultsOf(call(5))).toEqual([
    expect.stringMatching(/Say why[\s\S]*Say in next/),
    'Wrote 1 line to a.txt.',
    expect.stringContaining('restart test'),
  ]);
  expect(model.calls).toHaveLength(6);
});

test('the item is given again once it is far behind', async ({ user, model }) => {
  setUp(
    user,
    { phases: [{ each: 'items.txt', brief: 'Write it up.' }], rules: ['Be exact.'] },
    { 'items.txt': 'Invoice 4471-B\n', 'long.txt': lines(200) },
  );
  const { call } = script(model, [[read('long.txt')], [read('README.md')]]);
  expect((await user.stint(AGENT)).code).toBe(0);
  expect(closingOf(call(1))).toMatch(
    /^<item>\nInvoice 4471-B\n<\/item>\nCopy names[\s\S]*Rules:\n- Be exact\.$/,
  );
  expect(closingOf(call(2))).toBe('Rules:\n- Be exact.');
  expect(call(2).request.messages.at(-1)?.role).toBe('system');
});

test("a halt keeps the turn that was paid for, but its write does not overwrite the person's change", async ({
  user,
  model,
}) => {
  setUp(user, {});
  const { call } = script(model, [
    () => {
      user.write('ws/README.md', 'Mine.\n');
      return [write('a.txt', 'paid for\n'), write('README.md', 'Theirs.\n')];
    },
  ]);
  expect((await user.stint(AGENT)).code).toBe(3);
  await user.stint('repair ws --accept');
  expect((await user.stint('watch ws')).code).toBe(0);
  expect([user.read('ws/a.txt'), user.read('ws/README.md')]).toEqual(['paid for\n', 'Mine.\n']);
  expect(openingOf(call(1))).toContain('changed README.md (by a person, not by you');
  expect(openingOf(call(1))).not.toContain('+Mine.');
});

test('where a server has less context than the default window, the window shrinks and the job goes on', async ({
  user,
  model,
}) => {
  setUp(user, {}, Object.fromEntries([0, 1, 2, 3, 4, 5, 6, 7].map((n) => [`${n}.txt`, lines(250)])));
  model.configure({ contextWindow: 12_000 });
  script(
    model,
    [0, 1, 2, 3, 4, 5, 6, 7].map((n) => [read(`${n}.txt`)]),
  );
  const run = await user.stint(`${AGENT} --max-tokens 1000`);
  expect(run.code, run.stderr).toBe(0);
  expect(model.calls.filter(({ outcome }) => outcome === 'rejected').length).toBeGreaterThan(0);
});
test('stint/testing shows what the window holds at turn 60', async ({ user }) => {
  user.write('ws/log.txt', lines(100));
  const job = {
    workspace: user.path('ws'),
    brief: 'Read the log.',
    checks: 'none',
    rules: ['Never delete a file.'],
  } as const;
  const run = await runScripted(job, ({ turn }) =>
    turn > 60 ? 'Done.' : [{ tool: 'read', input: { path: 'log.txt', from: turn, to: turn } }],
  );
  expect(run.status.state).toBe('complete');
  expect([run.window(40).isLastOfStint, run.window(41).isFirstOfStint]).toEqual([true, true]);
  expect(run.window(60).text).toMatch(/Never delete a file\.$/);
  expect(run.window(60).results[0]).toContain('line 59 of');
  expect(run.window(60).text).not.toContain('line 12 of');
  expect(() => run.window(62)).toThrow('after 61 turns');
});
