import { expect } from 'vitest';
import { readWindow } from '../../client/windows/read.js';
import { sessionOf } from '../search/session.js';
import { errors, reply } from '../simulator/index.js';
import { test } from '../support/product.js';
import {
  closingOf,
  FINISH,
  isFirstOfStint,
  isLastChance,
  longRun,
  note,
  openingOf,
  read,
  recallOf,
  resultsOf,
  rulesOf,
  script,
  shell,
  uses,
  windowTokens,
  write,
} from './script.js';
import { AGENT, lines, setUp } from './support.js';

const RULE = 'The index exists; the test is wrong. Do not touch migrations/.';
const CORRECTION = 'Use  pnpm, never "npm" — not even once.';

test('a correction at turn 12 is in force in every window to turn 90, behind a prefix that never changes', async ({
  user,
  model,
}) => {
  const files = { 'log.txt': lines(200), 'AGENTS.md': 'Indent with tabs.\n' };
  setUp(
    user,
    {
      rules: [RULE],
      tools: ['read', 'write'],
      checks: [{ exists: 'out/80.txt' }],
      limits: { stintTurns: 18 },
    },
    files,
  );
  const run = longRun(85, (n) => {
    if (n === 5) return [note({ kind: 'dropped', text: 'Add an index', reason: 'The index already exists' })];
    if (n === 7)
      return [
        note({
          kind: 'closed',
          text: 'Fix the test',
          reason: 'It is wrong',
          file: 'log.txt',
          quote: 'line 7 of',
        }),
      ];
    return [n % 10 === 0 ? write(`out/${n}.txt`, `${n}\n`) : read('log.txt', { from: n, to: n + 1 })];
  });
  model.configure({
    async script(call) {
      if (call.sequence === 12) await user.stint(['tell', 'ws', CORRECTION]);
      return run(call);
    },
  });

  const done = await user.stint(AGENT);
  expect(done.json).toMatchObject({
    kind: 'agent',
    state: 'complete',
    model: 'claude-sonnet-5-6',
    budget: 10,
  });
  expect(done.code).toBe(0);
  expect(model.calls.length).toBeGreaterThanOrEqual(90);
  for (const call of model.calls) {
    expect(call.outcome).toBe('answered');
    expect(rulesOf(call)).toBe(call.sequence > 12 ? `- ${RULE}\n- ${CORRECTION}` : `- ${RULE}`);
    if (call.sequence > 1) expect(call.usage?.cache_read_input_tokens).toBeGreaterThan(500);
  }
  // Nothing follows a result in the user's turn, and the rules come last, in a system message.
  const later = model.calls.filter((call) => !isFirstOfStint(call));
  expect(new Set(later.map(({ request }) => request.messages.at(-1)?.role))).toEqual(new Set(['system']));
  expect(later.map(({ text }) => text).join()).not.toMatch(/Rules:|Next/);
  const prefixes = new Set(
    model.calls.map(({ request: { system, tools, messages } }) =>
      JSON.stringify([tools, system, messages[0]?.content[0]]),
    ),
  );
  expect(prefixes.size).toBe(1);
  expect([...prefixes][0]).not.toMatch(new RegExp(`${done.json.id}|${user.dir}|20\\d\\d-|\\d\\d:\\d\\d`));
  await expect(`${JSON.stringify(model.calls[59]?.request, null, 1)}\n`).toMatchFileSnapshot(
    'fixtures/window-60.json',
  );

  // The ledger gives back what was sent, byte for byte.
  const session = await sessionOf(user);
  for (const call of model.calls) {
    const { request } = await readWindow(session, done.json.id, { number: call.sequence });
    expect(JSON.stringify(request)).toBe(call.body);
  }

  const calls = model.calls.length;
  expect((await user.stint(AGENT)).json).toMatchObject({ id: done.json.id, state: 'complete' });
  expect(model.calls).toHaveLength(calls);
});

test.for([
  ['a model without system messages', 'claude-haiku-4-5', false],
  ['a local server under the name of one with them', 'claude-sonnet-5-6', true],
] as const)('%s gets the rules last in every window', async ([, name, compatible], { user, model }) => {
  setUp(user, { model: name, rules: [RULE] });
  model.configure({ compatible });
  script(model, [[read('README.md')], [write('a.txt', 'a')]]);
  expect((await user.stint(AGENT)).code).toBe(0);
  expect(model.calls.map((call) => call.text.endsWith(RULE))).toEqual([true, true, true]);
});

test("a restart shows what the note rests on, and asks for the dropped path's reason before the job may finish", async ({
  user,
  model,
}) => {
  setUp(user, { limits: { stintTurns: 7 } }, { 'a.txt': 'one\n', 'b.txt': 'two\n' });
  const agent = script(
    model,
    [
      [
        note(
          {
            kind: 'dropped',
            text: 'Upgrade the driver',
            reason: 'The new driver needs a kernel that production lacks',
          },
          { kind: 'dropped', text: 'Rewrite it' },
          { kind: 'done', text: 'Checked a', file: 'a.txt', quote: 'one' },
          { kind: 'done', text: 'Checked b', file: 'b.txt', quote: 'two' },
          { kind: 'done', text: 'Made it three', file: 'a.txt', quote: 'three' },
        ),
      ],
      [write('b.txt', 'changed\n')],
      ...[1, 2, 3, 4].map((n) => [read('a.txt', { to: n })]),
      [['note', { next: 'Pin the driver.' }]],
      [FINISH, ['output', { handle: 's1', pattern: 'changed' }]],
      (call) => [recallOf(call), write('driver.txt', 'pinned')],
    ],
    { bare: true },
  );
  expect((await user.stint(AGENT)).code).toBe(0);

  expect(agent.after(0)).toMatch(/Entry 2 was not written: a dropped entry needs a reason/);
  expect(agent.after(0)).toMatch(
    /n2 done, remembered, quoting a.txt: "one"\nn3 done, remembered, quoting b.txt: "two"\nn4 done, remembered: a.txt does not hold/,
  );
  expect(isLastChance(agent.call(6))).toBe(true);

  const restarted = agent.call(7);
  expect(isFirstOfStint(restarted)).toBe(true);
  expect(openingOf(restarted)).toMatch(/<changes>\nchanged b.txt\n.*<checks>.*<note>/s);
  expect(openingOf(restarted)).toContain(
    'n2 [remembered, quoting a.txt: "one"] Checked a\nn3 [remembered] Checked b',
  );
  expect(openingOf(restarted)).not.toContain('verified');
  expect(openingOf(restarted)).toContain('Upgrade the driver | why: The new driver needs a kernel');
  expect(closingOf(restarted)).toMatch(
    /Restart test.*last noted: Pin the driver.\nDropped, do not retry: n1 Upgrade the driver/s,
  );
  expect(agent.after(7)).toMatch(/restart test first.*t2.1 write/s);
  expect(user.read('ws/driver.txt')).toBe('pinned');
});

test('of 4,000 lines only the failure and a count enter the window, which no turn can overfill', async ({
  user,
  model,
}) => {
  const noise = lines(4000, (n) =>
    n === 2711 ? 'FAIL cart.test.js: expected 3 to equal 4' : `ok ${n} passed`,
  );
  setUp(user, { limits: { windowTokens: 8000 } }, { 'run.log': noise });
  const agent = script(model, [
    [shell('cat run.log; exit 1')],
    [['output', { handle: 't1.1', from: 17, to: 17 }]],
    Array.from({ length: 12 }, (_, at) => read('run.log', { from: 300 * at + 1 })),
    [write('big.txt', lines(800))],
  ]);
  expect((await user.stint(AGENT)).code).toBe(0);

  const [shaped = ''] = resultsOf(agent.call(1));
  expect(shaped).toMatch(
    /^Failed: shell cat run.log; exit 1 \(exit 1.*FAIL cart.test.js: expected 3 to equal 4.*4,000 lines.*"t1.1"/s,
  );
  expect(shaped.length).toBeLessThan(1000);
  expect(agent.after(1)).toContain('ok 17 passed');
  expect(agent.after(3)).toMatch(/too large to show again.*write.*big.txt.*ok\n/s);
  expect(isLastChance(model.calls[agent.call(3).sequence])).toBe(true);
  expect(user.read('ws/big.txt')).toBe(lines(800));
  for (const call of model.calls)
    expect([call.outcome, windowTokens(call) <= 8000]).toEqual(['answered', true]);
});

test('every stop reason is handled, and no call of a broken reply is made', async ({ user, model }) => {
  setUp(user, { checks: [{ exists: 'good.txt' }] });
  const broken = (stopReason: string) =>
    ({ ...uses(write('bad.txt', 'x')), stopReason }) as ReturnType<typeof uses>;
  const agent = script(model, [
    broken('max_tokens'),
    broken('schema_enforcement_failed'),
    reply.empty(),
    reply.text('One moment.', { stopReason: 'pause_turn' }),
    reply.blocks([
      { type: 'text', text: ' \n' },
      { type: 'tool_use', name: 'nonsense', input: { $blocks: ['x'], text: 'NUL \0 and \ud800' } },
    ]),
    broken('model_context_window_exceeded'),
    reply.refusal(),
    errors.promptTooLong(),
    [write('good.txt', 'x'), FINISH],
  ]);
  const refused = await user.stint(AGENT);
  expect([refused.code, refused.json.reason.code]).toEqual([5, 'model-declined']);
  expect((await user.stint('resume ws --json')).json.reason.remedy).toContain('--window-tokens');
  expect((await user.stint('resume ws')).code).toBe(0);

  expect(user.exists('ws/bad.txt')).toBe(false);
  expect(model.calls.map((call) => call.outcome)).toEqual(Array(9).fill('answered').with(7, 'error'));
  expect(agent.after(0)).toContain('cut off');
  expect(agent.call(1).request.max_tokens).toBe(2 * agent.call(0).request.max_tokens);
  expect(agent.call(4).body).toContain('One moment.');
  expect(agent.after(4)).toContain('no such tool');
  expect([6, 7].map((n) => isFirstOfStint(agent.call(n)))).toEqual([true, true]);
});

test('a person can answer questions and edit the note, which parks the job when it is full', async ({
  user,
  model,
}) => {
  setUp(user, { limits: { noteTokens: 200 } });
  const long = 'because of many things '.repeat(20);
  const agent = script(model, [
    [['ask', { question: 'Which port?', assumption: 'Port 80' }]],
    [['ask', { question: 'May I drop the table?' }]],
    [note({ kind: 'closed', text: 'Keep it', reason: long })],
    [['ask', { question: 'Anything else?' }]],
  ]);
  const asked = await user.stint(AGENT);
  expect([asked.code, asked.json.reason.code]).toEqual([5, 'question']);
  expect(asked.json.agent.questions).toEqual([
    { id: 'n1', text: 'Which port?', assumption: 'Port 80' },
    { id: 'n2', text: 'May I drop the table?', assumption: null },
  ]);
  expect((await user.stint(['tell', 'ws', 'No, keep it.', '--json'])).json).toMatchObject({
    answered: 'n2',
    resumed: true,
  });
  expect((await user.stint('watch ws')).code).toBe(5);
  expect(closingOf(agent.call(2))).toMatch(/- You asked: May I drop the table\? The answer: No, keep it\.$/);

  expect((await user.stint('note ws --dropped Sharding')).said).toContain('needs a reason');
  await user.stint('note ws --dropped Sharding --reason Overkill --replaces n5');
  expect((await user.stint('resume ws --json')).json.reason.code).toBe('note-full');
  await user.stint('note ws --remove n4');
  expect((await user.stint('resume ws')).code).toBe(0);
  expect(openingOf(agent.call(4))).toContain('n6 [remembered, from a person] Sharding | why: Overkill');
  expect((await user.stint('note ws --history')).stdout).toMatch(
    /replaced by n3 +n2.*removed +n4.*replaced by n6 +n5/s,
  );
});
