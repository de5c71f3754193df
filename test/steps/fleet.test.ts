import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { script, shell, write } from '../agent/script.js';
import { reply } from '../simulator/index.js';
import { test } from '../support/product.js';
import { until } from '../support/wait.js';
import { eachAgent, FLEET, setUpFleet, tickets } from './fleet-support.js';

const part = (n: number) => write(`parts/T${n}.txt`, `part ${n}\n`);
const fleetOf = ({ stdout }: { stdout: string }) => JSON.parse(stdout).fleet;

test('a retry builds on the phase that a failed agent committed, and an id that names no branch fails alone', async ({
  user,
  model,
}) => {
  const phases = [
    { name: 'first', brief: 'Begin.', checks: [{ run: 'true' }] },
    { name: 'second', brief: 'Go on.', checks: [{ run: 'test -f done.txt' }] },
  ];
  const git = setUpFleet(user, [{ id: '???', text: 'Odd.' }, ...tickets(1)], {
    phases,
    checks: [{ run: 'true' }],
    limits: { turns: 4 },
  });
  script(model, [[part(0)]]);
  expect((await user.stint(FLEET)).code).toBe(4);
  expect(git('branch', '--format=%(refname:short)')).toBe('fix/T0\nmain');
  script(model, [[write('done.txt', 'Done.\n')]]);
  await user.stint('retry out');
  expect(user.results()).toMatchObject([{ error: expect.stringContaining('has no name') }, { status: 'ok' }]);
  expect(git('diff', '--name-only', 'main', 'fix/T0')).toBe('done.txt\nparts/T0.txt');
});

test('each row gets a checked branch; a failure is retried alone, conflicts are marked, and a later step has the outputs', async ({
  user,
  model,
}) => {
  const report = { name: 'report', by: 'all', prompt: 'List these: {{ fix.branch }} {{ fix.summary }}' };
  const git = setUpFleet(
    user,
    [...tickets(4), { id: 'T4', text: ' ' }],
    { limits: { turns: 3 } },
    { steps: [report], limits: { concurrency: 2 } },
  );
  let isBroken = true;
  let [inFlight, most] = [0, 0];
  const agents = eachAgent((n) =>
    n === 2 && isBroken ? [] : [[part(n), ...(n < 2 ? [write('shared.txt', `from ${n}\n`)] : [])]],
  );
  model.configure({
    async script(call) {
      if (call.request.tools === undefined) return reply.text(`Seen: ${call.text.match(/fix\/T\d/g)}`);
      [{ count: inFlight }] = await user.sql(
        `select count(*)::int from stint.jobs where out = $1 and run_state = 'running'`,
        [user.path('ws')],
      );
      most = Math.max(most, inFlight);
      return agents(call);
    },
  });
  const first = await user.stint(FLEET);
  expect(first.code, first.stderr).toBe(4);
  expect(most).toBe(2);
  expect(fleetOf(first).map(({ branch, state, conflicts }) => [branch, state, conflicts])).toEqual([
    ['fix/T0', 'complete', ['fix/T1']],
    ['fix/T1', 'complete', ['fix/T0']],
    ['fix/T2', 'failed', []],
    ['fix/T3', 'complete', []],
  ]);
  const rows = () =>
    user
      .read('out/steps/fix.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  expect(rows().map(({ status }) => status)).toEqual(['ok', 'ok', 'failed', 'ok', 'empty']);
  expect(rows()[3].output).toEqual({
    branch: 'fix/T3',
    commit: git('rev-parse', 'fix/T3'),
    summary: 'Add part 3',
  });
  expect(rows()[2].error).toContain('3 turns');
  expect(JSON.parse(first.stdout).spend.calls).toBe(model.calls.length);
  expect((await user.stint('status out')).stdout).toMatch(
    /0 +fix\/T0 +complete +2 +1\/1 +\$[\d.]+ +fix\/T1\n/,
  );
  expect((await user.stint('report out --out -')).stdout).toContain('<td>failed (turns-limit)</td>');
  const { workflowId } = JSON.parse((await user.stint('status fix/T3 --json')).stdout);
  const parent = await user.temporal((client) => client.workflow.getHandle(workflowId).describe());
  expect(parent.parentExecution?.workflowId).toBe(JSON.parse(first.stdout).workflowId);

  isBroken = false;
  const before = model.calls.length;
  expect((await user.stint('retry out')).code).toBe(0);
  expect(model.calls.length - before).toBe(3);
  expect(user.results()[0].output).toBe('Seen: fix/T0,fix/T1,fix/T2,fix/T3');
  expect(git('diff', '--name-only', 'main', 'fix/T2')).toBe('parts/T2.txt');
  expect((await user.stint(FLEET)).code).toBe(0);
  expect(model.calls.length - before).toBe(3);

  // Another job neither takes these branches for its answers, nor adds to them.
  const other = await user.stint(FLEET.replace('--out out', '--out other --until fix'));
  expect(other.code).toBe(4);
  expect(user.results('other')[0].error).toContain('fix/T0 exists already');

  const { job } = fleetOf(first)[0];
  expect((await user.stint(`delete ${job} --yes`)).stderr).toContain('is an agent of job');
  expect((await user.stint('delete out --yes')).code).toBe(0);
  expect(readdirSync(join(user.home, 'agents'))).not.toContain(job);
  expect(git('branch', '--list', 'fix/*').split('\n')).toHaveLength(4);
});

test('an agent that waits for a person holds up no other, and answering it lets the fleet finish', async ({
  user,
  model,
}) => {
  const rules = [{ text: 'Ask before deploying.', approve: { tool: 'shell', matches: 'deploy' } }];
  const hostile = { id: 'T2 $(touch pwned)', text: 'Add part #2#. {{ id }}' };
  const git = setUpFleet(
    user,
    [...tickets(2), hostile, { id: 'T1', text: 'Again #1#.' }],
    { rules },
    { limits: { concurrency: 1 } },
  );
  model.configure({
    script: eachAgent((n) => [
      [...(n === 0 ? [shell('echo deploy')] : []), n === 2 ? write(`parts/${hostile.id}.txt`, 'x') : part(n)],
    ]),
  });
  const waiting = await user.stint(FLEET);
  expect([waiting.code, JSON.parse(waiting.stdout).reason.code]).toEqual([5, 'agents-waiting']);
  expect(fleetOf(waiting).map(({ branch, state }) => `${branch} ${state}`)).toEqual([
    'fix/T0 paused',
    'fix/T1 complete',
    'fix/T2-touch-pwned complete',
  ]);
  expect(git('diff', '--name-only', 'main', 'fix/T2-touch-pwned')).toBe(`parts/${hostile.id}.txt`);
  expect(model.calls.some(({ text }) => text.includes('Add part #2#. {{ id }}'))).toBe(true);

  await user.stint('approve fix/T0');
  expect((await user.stint('watch out')).code).toBe(4);
  expect(user.results().map(({ status, error }) => error ?? status)).toEqual([
    'ok',
    'ok',
    'ok',
    expect.stringContaining('row 1 has the branch fix/T1 too'),
  ]);
});

test('the agents share one budget, and stop and go on with their fleet', async ({ user, model }) => {
  setUpFleet(user, tickets(3), { limits: { budget: 'none' } });
  let isEndless = true;
  model.configure({
    script: async (call) => ({
      ...(await eachAgent((n) =>
        Array.from({ length: isEndless ? 30 : 0 }, (_, turn) => [write(`parts/T${n}.txt`, `${turn}\n`)]),
      )(call)),
      thinkingTokens: 5000,
    }),
  });
  const stopped = await user.stint(`${FLEET} --budget 0.6`);
  const { reason, spend } = JSON.parse(stopped.stdout);
  expect([stopped.code, reason.code]).toEqual([5, 'budget']);
  expect(spend.dollars).toBeGreaterThan(0.3);
  expect(spend.dollars).toBeLessThanOrEqual(0.6);
  expect(fleetOf(stopped).map((agent) => agent.reason.code)).toEqual(Array(3).fill('fleet-stopped'));

  const before = model.calls.length;
  await user.stint('resume out --budget 50 --detach');
  await until(() => model.calls.length > before + 3);
  await user.stint('cancel out');
  await user.reaches('cancelled');
  expect(fleetOf(await user.stint('status out --json')).map(({ state }) => state)).toEqual(
    Array(3).fill('cancelled'),
  );
  isEndless = false;
  const done = await user.stint('resume out --json');
  expect(done.code, done.stderr).toBe(0);
  expect(fleetOf(done).map(({ job }) => job)).toEqual(fleetOf(stopped).map(({ job }) => job));
});

test('an agent step is refused, at no cost, without checks, a repository, its columns or consent', async ({
  user,
  model,
}) => {
  const refusal = async (agent: object, command = FLEET) => {
    user.write(
      'job.yaml',
      JSON.stringify({ steps: [{ name: 'fix', agent: { checks: [{ run: 'true' }], ...agent } }] }),
    );
    return JSON.parse((await user.stint(command)).stdout).error?.message;
  };
  setUpFleet(user, tickets(1));
  expect(await refusal({ checks: [] })).toContain('has no checks');
  expect(await refusal({}, FLEET.replace(' --workspace ws', ''))).toContain('needs a git repository');
  expect(await refusal({ checks: [{ run: 'test {{ tilte }}' }] })).toContain('tilte');
  expect(await refusal({ sandbox: { network: true } }, FLEET.replace(' --yes', ''))).toContain(
    'open the network',
  );
  expect(model.calls).toEqual([]);
});
