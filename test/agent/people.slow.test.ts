import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { kill } from '../support/faults.js';
import { messages, test } from '../support/product.js';
import { gate, until } from '../support/wait.js';
import { FINISH, isFirstOfStint, note, openingOf, read, script, shell, type Use, write } from './script.js';
import { AGENT, lines, postServer, setUp } from './support.js';

const send = (to: string): Use => ['post__send', { to }];

test('outside mail waits for an approval that survives a restart and serves once', async ({
  user,
  model,
}) => {
  const rules = [
    { text: 'Never mail outside example.com.', approve: { tool: 'post__send', outside: 'example.com' } },
  ];
  setUp(user, {
    rules,
    mcp: postServer(user),
    limits: { stintTurns: 3 },
    notify: { run: 'cat >> ../notices.jsonl' },
  });
  const agent = script(model, [
    ...['a', 'b', 'c'].map((name) => [send(`${name}@example.com`)]),
    [send('x@other.example')],
    [send('x@other.example')],
  ]);
  const held = await user.stint(AGENT);
  expect(held.code).toBe(5);
  expect(held.json.agent.held).toMatchObject({
    kind: 'approval',
    tool: 'post__send',
    input: { to: 'x@other.example' },
  });
  const notice = JSON.parse(await until(() => user.read('notices.jsonl')));
  expect(notice).toMatchObject({ job: held.json.id, state: 'paused', reason: 'approval' });
  expect(JSON.stringify(notice)).not.toContain('example');

  await user.stint('down');
  expect((await user.stint('resume ws')).stdout).toContain('"to":"x@other.example"');
  expect((await user.stint('approve ws t1.1')).code).toBe(2);
  expect(user.read('sent.txt')).not.toContain('other');
  expect((await user.stint(`approve ws ${held.json.agent.held.id}`)).code).toBe(0);
  expect((await user.stint('watch ws')).code).toBe(5);
  await user.stint('deny ws --reason Enough.');
  expect((await user.stint('watch ws')).code).toBe(0);
  expect(agent.after(4)).toMatch(/A person denied this call.*Enough/);
  expect(user.read('sent.txt')).toBe('a@example.com\nb@example.com\nc@example.com\nx@other.example\n');
});

test('a crash in an unsafe tool is reconciled or put to a person, and the tool is never rerun silently', async ({
  user,
  model,
}) => {
  setUp(user, { mcp: postServer(user) });
  user.write('hang', '');
  const agent = script(model, [
    [shell('echo once >> log.txt; while :; do date +%N > beat.txt; sleep 0.05; done')],
    [send('a@example.com')],
    [send('a@example.com')],
  ]);
  const running = user.start(AGENT);
  await until(() => user.exists('ws/beat.txt'));
  kill((await user.stack()).pids.workers);
  await until(() => user.exists('sent.txt'));
  kill((await user.stack()).pids.workers);

  const unknown = await running.done;
  expect([unknown.code, unknown.json.reason.code, unknown.json.agent.held.kind]).toEqual([
    5,
    'unknown-outcome',
    'unknown',
  ]);
  expect(agent.after(0)).toMatch(/interrupted/i);
  expect(user.read('ws/log.txt')).toBe('once\n');
  // The loop would still be changing its file.
  expect((await user.stint('verify ws')).code).toBe(0);

  rmSync(user.path('hang'));
  await user.stint('deny ws --reason Arrived.');
  expect((await user.stint('watch ws --json')).json.agent.held.why).toContain('may have taken effect');
  await user.stint('deny ws');
  expect((await user.stint('watch ws')).code).toBe(0);
  expect(user.read('sent.txt')).toBe('a@example.com\n');
});

test('an unsafe call that times out is put to a person, as is one that a revert could not undo', async ({
  user,
  model,
}) => {
  setUp(user, { mcp: { post: { ...postServer(user).post, timeout: 2 } } });
  user.write('hang', '');
  const mail = [send('a@example.com')];
  script(model, [mail, mail, [FINISH], mail]);
  expect((await user.stint(AGENT)).json.agent.held).toMatchObject({ kind: 'unknown', why: 'It timed out.' });
  rmSync(user.path('hang'));
  await user.stint('approve ws');
  expect((await user.stint('watch ws')).code).toBe(0);
  await user.stint('revert ws');
  expect((await user.stint('resume ws --json')).json.agent.held.why).toContain('may have taken effect');
  expect(user.read('sent.txt')).toBe('a@example.com\n'.repeat(3));
});

test('a change that the agent did not make halts the job until it is restored or accepted', async ({
  user,
  model,
}) => {
  setUp(user, {}, { 'a.txt': 'original\n' });
  const meddle = (name: string, move: Use) => () => {
    user.write(`ws/${name}`, 'by hand\n');
    return [move];
  };
  const agent = script(model, [
    [shell('echo formatted > a.txt')],
    meddle('a.txt', write('b.txt', 'b\n')),
    meddle('mine.txt', write('paid.txt', 'x')),
    [write('c.txt', 'c\n'), note({ kind: 'done', text: 'Wrote c' })],
  ]);
  const halted = await user.stint(AGENT);
  expect(halted.code).toBe(3);
  expect(halted.json.checkpoint.discrepancies).toMatchObject([
    { file: 'a.txt', problem: 'changed, but not by the agent' },
  ]);
  expect((await user.stint('resume ws')).code).toBe(3);
  expect([user.read('ws/a.txt'), user.exists('ws/b.txt')]).toEqual(['by hand\n', false]);

  const repaired = await user.stint('repair ws');
  expect(user.read('ws/a.txt')).toBe('formatted\n');
  expect(readFileSync(/as a patch: (.*)/.exec(repaired.stderr)?.[1] ?? '', 'utf8')).toContain('+by hand');
  expect((await user.stint('watch ws')).code).toBe(3);
  await user.stint('repair ws --accept');
  expect((await user.stint('watch ws')).code).toBe(0);
  expect([isFirstOfStint(agent.call(3)), user.exists('ws/paid.txt')]).toEqual([true, true]);
  expect(openingOf(agent.call(3))).toContain('added mine.txt');

  const { json: changes } = await user.stint('changes ws --json');
  expect(
    changes.files.map(({ path, accepted }: { path: string; accepted: boolean }) => [path, accepted]),
  ).toEqual([
    ['a.txt', false],
    ['b.txt', false],
    ['c.txt', false],
    ['mine.txt', true],
    ['paid.txt', false],
  ]);
  expect(changes.turns.map(({ turn }: { turn: number }) => turn)).toEqual([1, 2, 3, 4]);
  expect((await user.stint('changes ws --to 1')).stdout).toMatch(/-original\n\+formatted\n$/);

  user.write('ws/later.txt', 'mine\n');
  expect((await user.stint('repair ws --json')).json.error.code).toBe('job-ended');
  expect([(await user.stint('status ws --json')).json.state, user.exists('ws/later.txt')]).toEqual([
    'complete',
    true,
  ]);
  rmSync(user.path('ws/later.txt'));

  expect((await user.stint('revert ws --to 1 --json')).json).toMatchObject({
    state: 'paused',
    checkpoint: { ok: true },
  });
  expect(['a.txt', 'b.txt', 'c.txt'].map((name) => user.exists(`ws/${name}`))).toEqual([true, false, false]);
  expect((await user.stint('note ws')).stdout).toBe('The note is empty.\n');
  await user.stint('revert ws --to 4');
  expect(user.read('ws/c.txt')).toBe('c\n');

  rmSync(user.path('ws'), { recursive: true });
  expect((await user.stint('resume ws')).said).toContain('the workspace has gone');
  await user.stint('repair ws');
  expect((await user.stint('watch ws')).code).toBe(0);
  expect(user.read('ws/c.txt')).toBe('c\n');
});

test('Ctrl-C keeps the reply in flight, and a lost workflow goes on from the ledger', async ({
  user,
  model,
}) => {
  setUp(user, {}, { 'a.txt': lines(3) });
  const [held, later] = [gate(), gate()];
  script(model, [
    () => held.opened.then(() => [write('b.txt', 'b')]),
    () => later.opened.then(() => [read('a.txt')]),
  ]);
  const running = user.start(AGENT);
  await model.waitForCalls(1);
  await until(() => running.output.stderr.includes('turn 0'));
  running.child.kill('SIGINT');
  await until(
    async () =>
      (await user.sql(`select from stint.jobs where run_state = 'paused' and out = $1`, [user.path('ws')]))
        .length,
  );
  held.open();
  const paused = await running.done;
  expect([paused.code, paused.json.agent.turns, user.exists('ws/b.txt')]).toEqual([5, 1, false]);
  expect((await user.stint('list')).stdout).toMatch(new RegExp(`${paused.json.id} +paused .* ws`));

  expect((await user.stint(`${AGENT} --detach`)).code).toBe(0);
  await model.waitForCalls(2);
  await user.temporal((client) => client.workflow.getHandle(paused.json.workflowId).terminate());
  later.open();
  expect((await user.stint('cancel ws --json')).json).toMatchObject({ state: 'cancelled', settled: true });
  expect((await user.stint('resume ws')).code).toBe(0);
  expect([model.calls.length, user.read('ws/b.txt')]).toEqual([3, 'b']);
});

test("a batch's webhook gets ids and counts, and is tried until it answers", async ({ user }) => {
  const bodies: string[] = [];
  const hook = createServer(async (request, response) => {
    bodies.push(await text(request));
    response.writeHead(bodies.length === 1 ? 503 : 204).end();
  }).listen(0, '127.0.0.1');
  await once(hook, 'listening');
  try {
    user.write('in.jsonl', messages(3));
    user.write('job.yaml', `notify:\n  url: http://127.0.0.1:${(hook.address() as AddressInfo).port}/hook\n`);
    const { json } = await user.stint('run in.jsonl --out out --job job.yaml --json');
    await until(
      async () =>
        (await user.sql('select from stint.notices where job_id = $1 and "over"', [json.id])).length,
    );
    expect(bodies).toEqual([bodies[0], bodies[0]]);
    expect(JSON.parse(bodies[0] ?? '')).toMatchObject({
      job: json.id,
      kind: 'batch',
      state: 'complete',
      done: 3,
      failed: 0,
    });
    expect((await user.stint('note out')).stderr).toContain('is a batch');
  } finally {
    hook.close();
  }
});
