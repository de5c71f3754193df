import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  diagnoseWorkspaceTools,
  reconcile,
  recover,
  requireSandbox,
  runSetup,
  shape,
  takeSnapshot,
} from '../../activities/agent/workspace/index.js';
import { sandboxSchema } from '../../schema/agent/tools.js';
import { until } from '../support/wait.js';
import { isRunning, jobWith, put, withoutSandbox } from './support.js';

const RULE = 'Do not touch migrations/.';
const rules = [{ text: RULE, protect: ['db/migrations/', '*.lock', '.env', 'later/'] }];
const files = { 'db/migrations/1.sql': 'one', 'a.lock': 'a', '.gitignore': '.env\n', '.git/config': 'mine' };

/** The host's pids of the test's own sleepers, each of which has a duration of its own. */
function sleepers(duration) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${duration}\0`;
    } catch {
      return false;
    }
  });
}
const unique = () => `60.${String(Math.random()).slice(2, 11)}`;

describe('in the sandbox', () => {
  test('a command sees its workspace and a toolchain under the home, but no secret', async () => {
    const job = await jobWith({}, { sandbox: { env: { SET: 1 }, passEnv: ['PASSED'] } });
    const home = join(job.base, 'home');
    put(job.base, {
      'home/.ssh/id': 'DECOY',
      'home/notes.txt': 'notes',
      'home/.nvm/v1/lib/tool.sh': '#!/bin/sh\necho toolchain',
      'home/.nvm/v1/bin/.keep': '',
      'stint/password': 'DECOY',
      'shared/in': 'shared',
    });
    chmodSync(join(home, '.nvm/v1/lib/tool.sh'), 0o755);
    symlinkSync('../lib/tool.sh', join(home, '.nvm/v1/bin/tool'));
    const { env, sandbox } = job.workspace;
    Object.assign(env, {
      HOME: home,
      PATH: `${home}/.nvm/v1/bin:${env.PATH}`,
      PASSED: 'yes',
      OTHER: 'DECOY',
    });
    const look = `cat ~/.ssh/id ${job.base}/stint/password ~/notes.txt; env; test -e /proc/${process.pid} && echo DECOY`;
    const { output } = await job.shell(
      `tool; ${look}; echo x > ../escaped; echo kept > ~/.cache/a; echo $SET$PASSED > made`,
    );
    expect(output).toMatch(/^toolchain\n/);
    expect(output).not.toMatch(/DECOY|ANTHROPIC|dummy-key|^notes/m);
    expect([job.text('made'), job.text('../escaped')]).toEqual(['1yes\n', null]);
    expect((await job.shell('cat ~/.cache/a')).output).toBe('kept\n');

    Object.assign(sandbox, { read: [job.base, '~'], write: ['../shared'] });
    const opened = await job.shell(`${look}; cp ../shared/in ../shared/out; echo x > ~/new`);
    expect(opened.output).toMatch(/^notes/m);
    expect(opened.output).not.toContain('DECOY');
    expect([job.text('../shared/out'), job.text('../home/new')]).toEqual(['shared', null]);
    expect(sandboxSchema.safeParse({ passEnv: ['ANTHROPIC_API_KEY'] }).success).toBe(false);
    expect(await diagnoseWorkspaceTools(process.env)).toMatchObject([{ state: 'ok' }, { state: 'ok' }]);
  });

  test('the network is closed unless the job opens it, for setup alone or for all', async () => {
    const server = createServer((socket) => socket.end('hello\n')).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const command = `cat < /dev/tcp/127.0.0.1/${server.address().port}`;
    const job = await jobWith();
    const reached: unknown[] = [];
    for (const network of [false, 'setup', true] as const) {
      job.workspace.sandbox.network = network;
      const outcomes = [await runSetup(job.workspace, command), await job.shell(command)];
      const fate = await reconcile(
        job.workspace,
        job.policy,
        { name: 'shell', input: { command } },
        job.policy.baseline,
      );
      reached.push([...outcomes.map(({ output }) => output === 'hello\n'), fate.kind]);
    }
    expect(reached).toEqual([
      [false, false, 'confined'],
      [true, false, 'confined'],
      [true, true, 'unknown'],
    ]);
  });

  test('protected paths and .git are read-only, and the refusal quotes the rule', async () => {
    const job = await jobWith(files, { rules });
    expect(shape(await job.shell('echo x > db/migrations/1.sql'))).toContain(RULE);
    await job.shell('rm -rf a.lock db .git; echo x > .git/config');
    expect(await takeSnapshot(job.workspace)).toBe(job.policy.baseline);
    expect(job.text('.git/config')).toBe('mine');
  });

  test("a person's edit of a protected file during a command is not undone", async () => {
    const job = await jobWith(files, { rules });
    const running = job.shell('touch started; until [ -e go ]; do sleep 0.02; done');
    await until(() => job.text('started') !== null);
    job.put({ 'db/migrations/1.sql': 'by hand', go: '' });
    expect((await running).failure).toBeNull();
    expect(job.text('db/migrations/1.sql')).toBe('by hand');
  });
});

describe.each(['sandboxed', 'unsandboxed'])('%s', (mode) => {
  async function start(sandbox = {}) {
    const job = await jobWith(files, { rules, sandbox: { allowUnsandboxed: true, ...sandbox } });
    if (mode === 'unsandboxed') withoutSandbox(job);
    expect(await requireSandbox(job.workspace)).toBe(mode);
    return job;
  }

  test('what no mount can protect is put back', async () => {
    const job = await start();
    const outcome = await job.shell(
      'mkdir later src; echo x | tee later/a src/b.lock .env src/fine; mv db old; mkdir -p db/migrations; echo two > db/migrations/1.sql; chmod 0 src/b.lock src later',
    );
    expect(outcome.failure?.class).toBe('protected');
    expect(shape(outcome)).toContain(RULE);
    expect(['later/a', 'src/b.lock', '.env', 'db/migrations/1.sql', 'src/fine'].map(job.text)).toEqual([
      null,
      null,
      null,
      'one',
      'x\n',
    ]);
  });

  test('time, output, an abort and a plain exit each end every process of a command', async () => {
    const job = await start({ maxOutput: 5000 });
    const time = unique();
    const stray = `setsid sleep ${time} & env -i sleep ${time} &`;
    expect((await job.call('shell', { command: `${stray} wait`, timeout: 0.2 })).failure?.class).toBe(
      'timeout',
    );
    const flood = await job.shell(`${stray} yes`);
    expect([flood.failure?.class, flood.output.length < 5100]).toEqual(['output-limit', true]);
    expect(
      await job.shell(`${stray} printf '1%%\\r\\033[31mout\\n'; echo err >&2; cat; exit 3`),
    ).toMatchObject({
      output: 'out\nerr\n',
      failure: { class: 'exit 3' },
    });
    const abort = new AbortController();
    const running = job.call('shell', { command: `${stray} wait` }, abort.signal);
    await until(() => sleepers(time).length === 2);
    abort.abort(new Error('cancelled'));
    await expect(running).rejects.toThrow('cancelled');
    await until(() => sleepers(time).length === 0, 5000);
  });

  test.each(['SIGKILL', 'SIGSTOP'] as const)(
    'recovery ends and undoes a command whose worker got %s',
    async (signal) => {
      const job = await start();
      const time = unique();
      const worker = fork(new URL('worker.ts', import.meta.url), { execArgv: ['--import', 'tsx'] });
      onTestFinished(() => void worker.kill('SIGKILL'));
      const command = `echo x > new.lock; echo x > work; setsid sleep ${time} & env -i sleep ${time}`;
      worker.send({
        workspace: job.workspace,
        policy: job.policy,
        call: { name: 'shell', input: { command } },
      });
      await until(() => sleepers(time).length === 2);
      worker.kill(signal);
      await recover(job.workspace);
      expect(sleepers(time)).toEqual([]);
      expect(['new.lock', 'work'].map(job.text)).toEqual([null, 'x\n']);
      expect(readdirSync(join(job.workspace.state, 'displaced'), { recursive: true }).join()).toContain(
        'new.lock',
      );
      if (signal === 'SIGKILL') return;

      job.put({ 'new.lock': 'accepted since' });
      worker.kill('SIGCONT');
      await once(worker, 'message');
      expect(job.text('new.lock')).toBe('accepted since');
    },
  );
});

test('with no sandbox a command is refused, and a program planted in the workspace is not taken for one', async () => {
  const job = await jobWith({ 'bin/bwrap': '#!/bin/sh\n: > "$0.ran"' });
  chmodSync(join(job.root, 'bin/bwrap'), 0o755);
  withoutSandbox(job);
  job.workspace.env.PATH = join(job.root, 'bin');
  await expect(job.shell('touch ran')).rejects.toMatchObject({
    code: 'sandbox-missing',
    remedy: expect.stringContaining('allowUnsandboxed'),
  });
  expect(['ran', 'bin/bwrap.ran'].map(job.text)).toEqual([null, null]);
});

test('where namespaces are forbidden, the remedy gives the AppArmor step', async () => {
  const job = await jobWith();
  put(job.base, { 'nothing/bwrap': '#!/bin/sh\necho "setting up uid map: Permission denied" >&2; exit 1' });
  chmodSync(join(job.base, 'nothing/bwrap'), 0o755);
  withoutSandbox(job);
  const remedy = expect.stringMatching(/apparmor-profiles.*apparmor_parser -r \S+bwrap-userns-restrict/);
  await expect(requireSandbox(job.workspace)).rejects.toMatchObject({ code: 'sandbox-missing', remedy });
  expect((await diagnoseWorkspaceTools(job.workspace.env))[0]).toMatchObject({ remedy });
});

test('a pid that now belongs to another process is never signalled', async () => {
  const job = await jobWith();
  const other = spawn('sleep', ['60'], { detached: true });
  onTestFinished(() => void other.kill());
  put(job.workspace.state, { 'processes/0123abcd': `${other.pid} an-earlier-birth` });
  await recover(job.workspace);
  expect(isRunning(other.pid)).toBe(true);
  expect(existsSync(join(job.workspace.state, 'processes/0123abcd'))).toBe(false);
});
