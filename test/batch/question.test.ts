import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import { messages, test, type User } from '../support/product.js';
import { until } from '../support/wait.js';

const STINT = `"${process.execPath}" "${fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))}"`;
const DEAR = '--prices claude-haiku-5-5=9000,9000 --max-tokens 100';

/** Runs a shell command in a terminal of its own. */
function inTerminal(user: User, command: string) {
  const args =
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'];
  const child = spawn('script', args, { cwd: user.dir, env: { ...process.env, ...user.env } });
  onTestFinished(() => void child.kill());
  let screen = '';
  child.stdout.on('data', (text) => {
    screen += text;
  });
  return { child, asked: () => until(() => screen.includes('Go on?')), done: once(child, 'close') };
}

test('the question about cost holds no lock, and piped input outlasts it', async ({ user, model }) => {
  user.write('in.jsonl', [...messages(3), { id: 'odd', text: 'One\u2028two' }]);
  user.write('old.jsonl', messages(1, 9));
  await user.stint('run old.jsonl --out old');
  const run = inTerminal(user, `cat in.jsonl | ${STINT} run - --out out ${DEAR}`);
  await run.asked();

  expect((await user.stint('delete old --yes')).code).toBe(0);
  expect(model.calls).toHaveLength(1);
  run.child.stdin.write('y\r');
  expect((await run.done)[0]).toBe(0);
  expect(user.results().map((line) => line.id)).toEqual(['m0', 'm1', 'm2', 'odd']);
});

test('the question is asked when the output goes through tee', async ({ user, model }) => {
  user.write('in.jsonl', messages(3));
  const run = inTerminal(user, `${STINT} run in.jsonl --out out ${DEAR} 2>&1 | tee log`);
  await run.asked();
  run.child.stdin.write('n\r');
  await run.done;
  expect(user.read('log')).toContain('Nothing was changed');
  expect([model.calls.length, user.exists('out')]).toEqual([0, false]);
});

test('a command that waits for a lock says so', async ({ user }) => {
  user.write('in.jsonl', messages(1));
  await user.stint('run in.jsonl --out out');
  const holder = new pg.Client((await user.stack()).databaseUrl);
  await holder.connect();
  await holder.query('begin; select from stint.jobs for update');
  const set = user.start('set out --budget 9');
  await until(() => set.output.stderr.includes('Waiting for a lock')).finally(() => holder.end());
  expect((await set.done).code).toBe(0);
});
