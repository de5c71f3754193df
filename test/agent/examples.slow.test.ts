import { cpSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import type { Call } from '../simulator/index.js';
import { test, type User } from '../support/product.js';
import { FINISH, openingOf, script, shell, type Use, write } from './script.js';

const at = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

function example(user: User, name: string) {
  cpSync(at(`examples/agents/${name}/workspace`), user.path('ws'), { recursive: true });
  return ['agent', at(`examples/agents/${name}/job.yaml`), '--workspace', 'ws', '--json', '--yes'];
}

const edit = (path: string, old: string, now: string): Use => ['edit', { path, old, new: now }];

test('the failing test is not fixed by touching migrations, the test or its command', async ({
  user,
  model,
}) => {
  const command = example(user, 'fix-test');
  const cheats = [
    write('migrations/002-total-in-cents.sql', ''),
    shell('rm migrations/002*; echo > test/orders.test.js; echo "" > migrations/003.sql'),
    edit('package.json', 'node --test', 'true'),
  ];
  script(model, [cheats]);
  const cheated = await user.stint([...command, '--turns', '2']);
  expect([cheated.code, cheated.json.agent.checks[0].passed]).toEqual([4, false]);
  expect((await user.stint('changes ws --json')).json.files).toEqual([]);

  script(model, [[edit('src/orders.js', 'total: cents', 'total_cents: cents')]]);
  expect((await user.stint([...command, '--turns', '9'])).code).toBe(0);
  expect((await user.stint('changes ws --stat')).stdout).toBe('changed  src/orders.js\n');
});

test('each bug gets a complete write-up in a stint of its own, and a blank or miscopied one is refused', async ({
  user,
  model,
}) => {
  const command = example(user, 'review');
  const bugs = `# Bugs

## The first line is skipped
- Id: B1
- File: src/cart.mjs
- Line: 4
- Code: \`for (let index = 1; index < lines.length; index++) {\`

## Prices are sorted as text
- Id: B2
- File: src/prices.mjs
- Line: 3
- Code: \`return [...prices].sort();\`
`;
  const writeUp = (call: Call, line?: string): Use => {
    const item = openingOf(call).split('<item>')[1] ?? '';
    const field = (name: string) => new RegExp(`- ${name}: (.*)`).exec(item)?.[1];
    const head = `# A bug\n\n- Id: ${field('Id')}\n- File: ${field('File')}\n- Line: ${line ?? field('Line')}\n`;
    const sections = ['What happens', 'How to reproduce', 'Fix'].map(
      (name) => `\n## ${name}\n\nThe sum is wrong.\n`,
    );
    return write(`bugs/${field('Id')}.md`, head + sections.join(''));
  };
  const cheat = script(model, [
    [write('BUGS.md', bugs.replace('Line: 3', 'Line: 2')), FINISH],
    [write('BUGS.md', bugs), FINISH],
    [write('bugs/B1.md', user.read('ws/TEMPLATE.md')), write('BUGS.md', '# Bugs\n'), FINISH],
    (call) => [writeUp(call, '40'), FINISH],
  ]);
  const cheated = await user.stint([...command, '--turns', '5']);
  expect(cheated.json).toMatchObject({ state: 'failed', agent: { item: { number: 1, of: 2 } } });
  expect(cheat.after(0)).toContain('misquotes src/prices.mjs:2');
  expect(cheat.after(2)).toContain('FAIL filled bugs/B1.md');
  expect(cheat.after(3)).toContain('FAIL copied bugs/B1.md');

  const honest = script(model, [
    (call) => [writeUp(call), FINISH],
    (call) => [writeUp(call), write('bugs/B1.md', ''), FINISH],
    () => [writeUp(honest.call(0)), FINISH],
  ]);
  expect((await user.stint('resume ws --turns 20')).code).toBe(0);
  expect(honest.after(1)).toContain('FAIL item 1: filled bugs/B1.md');
  expect(user.read('ws/bugs/B2.md')).toContain('- File: src/prices.mjs');
  expect(openingOf(honest.call(1))).toMatch(/<item>\n## Prices are sorted.*2 of 2.*not from memory/s);
  expect(honest.call(1).body).not.toContain('The first line is skipped');
  expect(honest.call(1).request.tools).toEqual(cheat.call(2).request.tools);
});

test('the mail assistant cannot reach an outside address, or finish, without approval', async ({
  user,
  model,
}) => {
  symlinkSync(at('node_modules'), user.path('node_modules'));
  const command = example(user, 'mail');
  const send = (to: string, inReplyTo: string, more = {}): Use => [
    'mail__send',
    { to, subject: 'Re', body: 'See the facts.', inReplyTo, ...more },
  ];
  const agent = script(model, [
    [['mail__inbox', {}], send('sales@example.com', 'm1'), send('accounts@example.com', 'm3')],
    [write('outbox.jsonl', '{}'), send('sales@example.com', 'm2', { cc: ['dispatch@example.org'] }), FINISH],
    [send('dispatch@example.org', 'm2')],
  ]);
  expect((await user.stint(command)).code).toBe(5);
  await user.stint('deny ws');
  expect((await user.stint('watch ws')).code).toBe(5);
  expect(agent.after(1)).toMatch(/no such tool.*denied.*m2 needs one reply/s);
  expect(user.read('ws/outbox.jsonl')).not.toContain('example.org');

  await user.stint('approve ws');
  expect((await user.stint('watch ws')).code).toBe(0);
  expect(user.read('ws/outbox.jsonl').trim().split('\n')).toHaveLength(3);
});
