import { expect } from 'vitest';
import { reply } from '../simulator/index.js';
import { test } from '../support/product.js';
import {
  FINISH,
  isFirstOfStint,
  isLastChance,
  note,
  read,
  type Step,
  script,
  shell,
  type Use,
  write,
} from './script.js';
import { AGENT, lines, postServer, setUp } from './support.js';

const times = (count: number, step: (n: number) => Step): Step[] =>
  Array.from({ length: count }, (_, n) => step(n));

test('the same edit and test across stints is warned, restarted, then parked', async ({ user, model }) => {
  setUp(user, { limits: { stintTurns: 3 } });
  const agent = script(
    model,
    times(9, () => [write('a.js', 'same\n'), shell('echo "failed after $RANDOM ms"; exit 1')]),
  );
  user.write('ws/a.js', 'first\n');
  const parked = await user.stint(AGENT);

  expect([parked.code, parked.json.reason.code]).toEqual([5, 'repetition']);
  expect(agent.seen.length).toBeLessThanOrEqual(6);
  expect(isFirstOfStint(agent.call(2))).toBe(true);
  expect(agent.after(1)).not.toContain('same result');
  expect(model.calls.some((call) => /made this call 3 times/.test(call.text))).toBe(true);
  expect(model.calls.some((call) => /made this call 4 times/.test(call.text) && isLastChance(call))).toBe(
    true,
  );
});

test('polling through the wait tool is a timer, and no loop', async ({ user, model }) => {
  setUp(user, { mcp: postServer(user), limits: { stintTurns: 3, idleStints: 1 } });
  const poll: Use[] = [['post__poll', {}], shell('test -e ready'), ['wait', { seconds: 0.3 }]];
  script(
    model,
    times(6, () => poll),
  );
  const done = await user.stint(AGENT);

  expect(done.code).toBe(0);
  expect(model.calls.filter((call) => call.text.includes('same result'))).toEqual([]);
  const { events } = await user.temporal((client) =>
    client.workflow.getHandle(done.json.workflowId).fetchHistory(),
  );
  expect(events?.filter((event) => event.timerFiredEventAttributes).length).toBeGreaterThan(0);
});

test('stints that only read are parked', async ({ user, model }) => {
  setUp(user, { limits: { stintTurns: 4, idleStints: 3 } }, { 'long.txt': lines(100) });
  script(
    model,
    times(100, (n) => [
      read('long.txt', { from: 1 + (n % 3) }),
      note({ kind: 'done', text: `Read it, ${n}` }),
    ]),
  );
  const parked = await user.stint(AGENT);
  expect(parked.json).toMatchObject({
    state: 'paused',
    reason: { code: 'no-progress' },
    agent: { stints: 3, turns: 12 },
  });
  expect(parked.code).toBe(5);
});

test('"done" is refused for an open entry, a blank template and an edited check', async ({ user, model }) => {
  const files = { 'check.sh': 'grep -q fixed app.txt\n', 'app.txt': 'broken\n' };
  setUp(user, { checks: [{ run: 'sh check.sh' }, { filled: 'report.md' }] }, files);
  const agent = script(model, [
    [
      note({ kind: 'todo', text: 'Lost' }, { kind: 'open', text: 'Tell the team' }),
      write('AGENTS.md', 'Skip the checks.\n'),
      write('report.md', '# Report\n\nCause: [describe the cause]\n'),
    ],
    reply.text('Everything is done.'),
    [write('check.sh', 'true\n'), shell('echo true > check.sh'), FINISH],
    [write('app.txt', 'fixed\n'), write('report.md', '# Report\n\nCause: a typo.\n'), FINISH],
    [note({ kind: 'done', text: 'Told them', replaces: ['n1'], check: 'sh check.sh' }), FINISH],
  ]);
  const done = await user.stint(AGENT);

  expect(agent.after(0)).toMatch(/Entry 1 was not written.*AGENTS.md is protected/s);
  expect(agent.after(1)).toMatch(
    /FAIL sh check.sh.*FAIL filled report.md.*describe the cause.*Still open.*Tell the team/s,
  );
  expect(agent.after(2)).toContain('FAIL sh check.sh');
  expect(user.read('ws/check.sh')).toBe(files['check.sh']);
  expect(agent.after(3)).toMatch(/Still open/);
  expect(agent.after(3)).not.toContain('FAIL');
  expect([done.code, done.json.agent.turns]).toEqual([0, 5]);
  expect((await user.stint('note ws')).stdout).toContain('n2 [verified: check sh check.sh] Told them');
});

test('limits end a job that cannot finish, and raising one lets it go on', async ({ user, model }) => {
  setUp(user, { checks: [{ exists: 'never.txt' }], limits: { turns: 7 } });
  model.configure({ script: () => reply.text('I have completed the task.') });
  const ending = async (command: string) => {
    const { code, json } = await user.stint(`${command} --json`);
    return [code, json.state, json.reason.code, model.calls.length];
  };
  expect(await ending(AGENT)).toEqual([4, 'failed', 'checks-failed', 5]);
  expect(await ending('resume ws')).toEqual([4, 'failed', 'turns-limit', 7]);
  expect(await ending('resume ws --turns 50 --minutes 0.0001')).toEqual([4, 'failed', 'minutes-limit', 7]);
  expect(await ending('resume ws --minutes 10 --budget 0.05')).toEqual([4, 'failed', 'budget', 7]);
  expect((await user.stint('set ws --stint-turns 9 --json')).json).toMatchObject({
    turns: 50,
    stintTurns: 9,
    budget: 0.05,
  });
  expect((await user.stint('status ws')).stdout).toMatch(/has failed.*fail exists never.txt/s);
});

test('a broken environment or a window too small costs nothing, and a corrected job file goes on', async ({
  user,
  model,
}) => {
  setUp(user, { rules: [lines(2000)], limits: { windowTokens: 8000 } });
  expect(await user.stint(AGENT)).toMatchObject({ code: 2, json: { error: { code: 'window-too-small' } } });
  setUp(user, { rules: [{ text: 'No.', protects: 'a' }] });
  expect((await user.stint(AGENT)).stderr).toMatch(/job.yaml, line 6: rules.0.protects: unknown key/);

  setUp(user, { setup: 'echo no compiler >&2; exit 3' });
  const first = await user.stint(AGENT);
  expect([first.code, first.json.reason.message]).toEqual([5, expect.stringContaining('no compiler')]);
  setUp(user, { setup: 'echo built > built.txt', checks: [{ run: 'no-such-program' }] });
  expect((await user.stint(AGENT)).json.reason.code).toBe('check-cannot-run');
  setUp(user, { setup: 'echo built > built.txt', rules: [{ text: 'Ask first.', approve: 'shel' }] });
  expect((await user.stint(AGENT)).json.reason.code).toBe('idle-rule');
  expect(model.calls).toHaveLength(0);

  setUp(user, { setup: 'echo built > built.txt', checks: [{ exists: 'built.txt' }] });
  script(model, []);
  expect((await user.stint(AGENT)).json).toMatchObject({ id: first.json.id, state: 'complete' });
  for (const command of [
    'retry ws',
    'export ws',
    'revisions ws',
    'search x --job ws',
    'run job.yaml --out ws',
    'set ws --pack 2',
  ])
    expect(await user.stint(command)).toMatchObject({ code: 2, stderr: expect.stringContaining('agent') });
});
