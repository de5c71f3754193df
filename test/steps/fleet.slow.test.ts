import { expect } from 'vitest';
import { shell, write } from '../agent/script.js';
import { postServer } from '../agent/support.js';
import { kill } from '../support/faults.js';
import { test } from '../support/product.js';
import { until } from '../support/wait.js';
import { eachAgent, FLEET, setUpFleet, tickets } from './fleet-support.js';

const AGENTS = 30;

test('30 agents go through kills of the worker, Postgres and Temporal to 30 branches, and no unsafe tool runs twice', {
  timeout: 900_000,
}, async ({ user, model }) => {
  const git = setUpFleet(user, tickets(AGENTS), { mcp: postServer(user) });
  model.configure({
    script: eachAgent((n) => [
      [
        write(`parts/T${n}.txt`, `part ${n}\n`),
        shell(`echo ${n} >> shared.txt`),
        ['post__send', { to: `t${n}@example.com` }],
      ],
    ]),
  });
  const sent = () => (user.exists('sent.txt') ? user.read('sent.txt').trim().split('\n') : []);
  await user.stint(`${FLEET} --detach`);
  for (const [at, victim] of (['workers', 'postgres', 'temporal', 'workers'] as const).entries()) {
    await until(() => sent().length >= 3 + 7 * at, 300_000);
    await until(async () => kill((await user.stack()).pids[victim]));
  }

  // A send that a kill cut short waits for a person, who looks at what was sent.
  let ended = await user.stint('watch out --json');
  while (ended.json.reason?.code === 'agents-waiting') {
    for (const { job, id, reason } of ended.json.fleet.filter(({ state }) => state === 'paused')) {
      expect(reason.code).toBe('unknown-outcome');
      await user.stint([sent().includes(`${id.toLowerCase()}@example.com`) ? 'deny' : 'approve', job]);
    }
    ended = await user.stint('watch out --json');
  }
  expect(ended.code, ended.stderr).toBe(0);

  expect(sent().sort()).toEqual(
    tickets(AGENTS)
      .map((_, n) => `t${n}@example.com`)
      .sort(),
  );
  expect(git('branch', '--list', 'fix/*').split('\n')).toHaveLength(AGENTS);
  for (const [n, { output }] of user.results().entries()) {
    expect(git('rev-list', `main..fix/T${n}`)).toBe(output.commit);
    // A command that a kill cut short is reported to the agent, and never run again.
    const added = git('diff', '-U0', 'main', output.commit).match(/^\+(?!\+\+).*/gm);
    expect([[`+part ${n}`, `+${n}`], [`+part ${n}`]]).toContainEqual(added);
  }
  expect(git('status', '--porcelain')).toBe('');
  git('fsck', '--strict');
  expect((await user.stint('verify out')).code).toBe(0);
});
