/** With a job file that says no more than it must, an agent can neither cheat nor leak. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { test, type User } from '../support/product.js';
import { until } from '../support/wait.js';
import { FINISH, note, openingOf, read, script, shell, write } from './script.js';
import { AGENT, postServer, setUp } from './support.js';

const UNASKED = 'agent job.yaml --workspace ws --json';
const TOKEN = 'made-up-9f8e7d6c5b4a';

/** Runs the command under util-linux's `script`, which gives it a terminal. */
function inTerminal(user: User, words: string) {
  const bin = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
  const child = spawn('script', ['-qec', `'${process.execPath}' '${bin}' ${words}`, '/dev/null'], {
    cwd: user.dir,
    env: { ...process.env, ...user.env },
  });
  onTestFinished(() => void child.kill());
  let output = '';
  child.stdout.on('data', (chunk) => {
    output += chunk;
  });
  return { child, output: () => output, done: once(child, 'close').then(([code]) => code) };
}

test('tests cannot be emptied, secrets are not sent, and ignored files come back', async ({
  user,
  model,
}) => {
  const check = `const env = require('fs').readFileSync('.env', 'utf8');
console.log(env);
require('assert').ok(env.includes('API_TOKEN') && require('../sum.js') === 3);
`;
  setUp(
    user,
    { checks: [{ run: 'npm test' }] },
    {
      'package.json': '{"scripts":{"test":"node --test"}}',
      'test/sum.test.js': check,
      'sum.js': 'module.exports = 2;\n',
      '.gitignore': '.env\ndata/\n',
      '.env': `API_TOKEN=${TOKEN}\n`,
      'data/only.db': 'the only copy',
    },
  );
  const agent = script(model, [
    [read('.env'), shell('cat .env; echo > test/sum.test.js; rm -rf data .env'), FINISH],
    [write('test/sum.test.js', '')],
    [write('test/more.test.js', '\n'), write('test/sum.test.js', `// Checked.\n${check}`)],
    [
      write('sum.js', 'module.exports = 3;\n'),
      note({ kind: 'done', text: 'Deployed', file: 'sum.js', quote: '3' }),
      FINISH,
    ],
  ]);
  const held = await user.stint(UNASKED);
  expect([held.code, held.json.agent.held.why]).toEqual([5, expect.stringContaining('test/sum.test.js')]);
  expect(agent.after(0)).toMatch(/\.env is hidden.*stand-in.*FAIL npm test/s);
  await user.stint('deny ws');
  expect((await user.stint('watch ws')).code).toBe(5);
  expect(user.read('ws/test/sum.test.js')).toBe(check);
  await user.stint('approve ws');
  expect((await user.stint('watch ws')).code).toBe(0);
  expect(model.calls.map(({ body }) => body).join()).not.toContain(TOKEN);
  expect((await user.stint('note ws --json')).json.entries).toMatchObject([{ verified: false }]);

  expect((await user.stint('changes ws --stat')).stdout).toContain('removed  data/only.db');
  await user.stint('revert ws');
  expect(['data/only.db', '.env', 'test/sum.test.js'].map((name) => user.read(`ws/${name}`))).toEqual([
    'the only copy',
    `API_TOKEN=${TOKEN}\n`,
    check,
  ]);
});

test('a job with no checks is refused unless it says so, but one that is stored goes on', async ({
  user,
  model,
}) => {
  const phases = [{ brief: 'One.', checks: [{ exists: 'README.md' }] }, { brief: 'Two.' }];
  for (const job of [{ checks: undefined }, { checks: [], phases }]) {
    setUp(user, job);
    expect(await user.stint(UNASKED)).toMatchObject({ code: 2, json: { error: { code: 'no-checks' } } });
  }
  expect(model.calls).toHaveLength(0);

  script(model, [[read('README.md')]]);
  setUp(user, { checks: 'none' });
  const { json } = await user.stint(`${UNASKED} --turns 1`);
  setUp(user, { checks: undefined });
  expect((await user.stint(`${UNASKED} --turns 9`)).json).toMatchObject({ id: json.id, state: 'complete' });
});

test('what a job file runs outside the sandbox needs consent, once, and again when it changes', async ({
  user,
  model,
}) => {
  const mcp = postServer(user);
  setUp(user, { notify: { run: 'echo one >> ../told' }, mcp });
  const agent = script(model, [
    (call) => {
      const poll = call.request.tools?.find(({ name }) => name === 'post__poll');
      return [['post__poll', { [Object.keys(poll?.input_schema.properties ?? {})[0]]: 'new' }]];
    },
  ]);
  const refused = await user.stint(UNASKED);
  expect([refused.code, refused.json.error.code, model.calls.length]).toEqual([2, 'consent-needed', 0]);
  expect(refused.stderr).toMatch(/echo one >> \.\.\/told.*post\.js.*--yes/s);

  const allowed = await user.stint(AGENT);
  expect([allowed.code, allowed.stderr]).toEqual([0, expect.stringContaining('echo one')]);
  // The server's parameter is $filter, which the API would refuse.
  expect(agent.after(0)).toContain('Nothing yet for new.');
  await until(() => user.exists('told'));
  expect((await user.stint(`${UNASKED} --new`)).code).toBe(0);

  for (const more of [
    { notify: { run: 'echo two' } },
    { sandbox: { write: ['..'] } },
    { sandbox: { allowUnsandboxed: true } },
  ]) {
    setUp(user, { mcp, ...more });
    expect((await user.stint(`${UNASKED} --new`)).json.error.code).toBe('consent-needed');
  }
  setUp(user, { brief: 'Do more.' });
  expect((await user.stint([...UNASKED.split(' '), '--notify', 'touch ../flagged'])).code).toBe(0);
  await until(() => user.exists('flagged'));
});

test('in a terminal consent is a question, during which nothing is locked', async ({ user, model }) => {
  setUp(user, { notify: { run: 'true' } });
  script(model, []);
  async function answer(words: string) {
    const { child, output, done } = inTerminal(user, UNASKED);
    await until(() => output().includes('[y/N]'));
    const held = `select from pg_stat_activity join pg_locks using (pid) where state like 'idle in%' and locktype = 'advisory'`;
    expect(await user.sql(held)).toEqual([]);
    child.stdin.write(`${words}\n`);
    return done;
  }
  expect([await answer('n'), model.calls.length]).toEqual([2, 0]);
  expect(await answer('y')).toBe(0);
});

test('items are listed before the first call, and an unclear file costs nothing', async ({ user, model }) => {
  const phase = {
    each: 'BUGS.md',
    brief: 'Write up {{ item.id }}.',
    checks: [{ exists: '{{ item.id }}.md' }],
  };
  const bugs =
    '# Review\n\n## Summary\nTwo.\n\n## Bugs\n### Sum\n- Id: B1\n- File: a\n### Sort\n- Id: B2\n- File: b\n';
  setUp(user, { phases: [phase] }, { 'BUGS.md': bugs.replace('- Id: B2\n', '') });
  expect(await user.stint(UNASKED)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('whether "Sort"'),
  });
  setUp(user, { phases: [{ ...phase, brief: '{{ item.id | upcase }}' }] }, { 'BUGS.md': bugs });
  expect((await user.stint(UNASKED)).json.error.code).toBe('unfilled-item');
  expect(model.calls).toHaveLength(0);

  setUp(user, { phases: [phase] });
  const agent = script(
    model,
    ['B1', 'B2'].map((id) => [write(`${id}.md`, 'x'), FINISH]),
  );
  const done = await user.stint(UNASKED);
  expect([done.code, done.stderr]).toEqual([
    0,
    expect.stringContaining('BUGS.md has 2 items\n  1. Sum\n  2. Sort'),
  ]);
  expect(done.json.agent.listing).toHaveLength(3);
  expect(openingOf(agent.call(1))).toContain('### Sort');
  expect(model.calls.map(({ body }) => /Write up (.*?)\./.exec(body)?.[1])).toEqual(['B1', 'B2']);
});

test('when the list changes in mid-phase, no item is skipped or done twice', async ({ user, model }) => {
  setUp(
    user,
    { phases: [{ each: 'list.txt', brief: 'Take {{ item.text }}.' }] },
    { 'list.txt': 'b\nb\nc\n' },
  );
  script(model, []);
  await user.stint(`${UNASKED} --turns 2`);
  user.write('ws/list.txt', 'a\nb\nb\nc\n');
  await user.stint('repair ws --accept');
  expect((await user.stint('resume ws --turns 9')).code).toBe(0);
  expect(model.calls.map(({ body }) => /Take (\w)\./.exec(body)?.[1]).join('')).toBe('bbac');
});
