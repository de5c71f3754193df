import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { counted } from '../../../../core/text/counts.js';
import { OWN_VARIABLE } from '../../../../schema/agent/tools.js';
import { outcomeOf } from '../output/outcome.js';
import { guarded } from '../rules/guard.js';
import type { Protection } from '../rules/protections.js';
import { findSecrets } from '../secrets/files.js';
import type { Failure, Outcome, Workspace } from '../types.js';
import { bubblewrapFor, ISOLATION } from './bubblewrap.js';
import { shownAt } from './checkout.js';
import { homeOf, mountsFor, pathOf } from './mounts.js';
import { kill, killProcessTree, newProcessTree, recordRootProcess } from './processes.js';

export interface Command {
  tried: string;
  script: string;
  /** The script's `$1`. */
  argument?: string;
  /** A folder for temporary files that outlasts the command. */
  temporary?: string;
  seconds: number;
  network: boolean;
  protections: readonly Protection[];
  /** Access to secret files. Those that a `writable` command creates are hidden from the agent too. */
  secrets: 'masked' | 'readable' | 'writable';
  env?: Record<string, string>;
  signal?: AbortSignal | undefined;
}

type Stop = 'timeout' | 'output-limit' | 'aborted';

const SHELL = existsSync('/bin/bash') ? ['/bin/bash', '--norc'] : ['/bin/sh'];
/**
 * The shell waits for a line on stdin, which is sent only if the lease is still held. Merging stderr into stdout keeps
 * their lines in order.
 */
const WAIT_THEN_EXEC = ['-c', 'read -r go && exec "$@" 2>&1 </dev/null', 'sh'];
const DRAIN_MS = 1000;
const MENTIONS_SECRET = /env|key|secret|token|password|credential/i;

/** The variables that a job names for a tool. */
export function namedVariables(
  { env, passEnv }: { env: Record<string, string>; passEnv: readonly string[] },
  worker: NodeJS.ProcessEnv,
): Record<string, string> {
  const passed = passEnv.flatMap((name) => {
    const value = worker[name];
    return value === undefined || OWN_VARIABLE.test(name) ? [] : [[name, value] as const];
  });
  return { ...Object.fromEntries(passed), ...env };
}

export async function runCommand(workspace: Workspace, command: Command): Promise<Outcome> {
  const { root, sandbox } = workspace;
  const bubblewrap = await bubblewrapFor(workspace);
  const env = {
    PATH: pathOf(workspace).join(delimiter),
    HOME: homeOf(workspace.env),
    LANG: process.platform === 'linux' ? 'C.UTF-8' : 'en_US.UTF-8',
    TERM: 'dumb',
    NO_COLOR: '1',
    CI: '1',
    npm_config_update_notifier: 'false',
    ...(command.temporary && { TMPDIR: bubblewrap === null ? command.temporary : '/tmp' }),
    ...namedVariables(sandbox, workspace.env),
    ...command.env,
  };
  const shell = [
    ...SHELL,
    '-c',
    command.script,
    ...(command.argument === undefined ? [] : ['bash', command.argument]),
  ];
  const guard = { protections: command.protections, mounts: bubblewrap !== null };
  const secrets = command.secrets === 'writable' ? [] : await findSecrets(workspace);
  const masked = command.secrets === 'masked' && bubblewrap !== null ? secrets : [];
  const outcome = await guarded(workspace, guard, (readOnly) => {
    if (bubblewrap === null) return supervise(workspace, command, shell, env);
    const network = command.network ? ['--share-net'] : [];
    const mounts = mountsFor(workspace, {
      readOnly: [...readOnly, ...secrets],
      masked,
      network: command.network,
      temporary: command.temporary,
    });
    return supervise(
      workspace,
      command,
      [bubblewrap, ...ISOLATION, ...network, ...mounts, '--chdir', shownAt(workspace, root), ...shell],
      env,
    );
  });
  await findSecrets(workspace, command.secrets !== 'writable');
  if (masked.length === 0 || outcome.failure === null || !MENTIONS_SECRET.test(outcome.output))
    return outcome;
  const advice = `[This command got a stand-in for ${masked.slice(0, 3).join(', ')}. A check's or a test runner's command, run alone, gets the real file.]`;
  return { ...outcome, output: `${outcome.output.trimEnd()}\n${advice}` };
}

/** Whichever way it ends, no process of the command is left to write afterwards. */
async function supervise(
  workspace: Workspace,
  command: Command,
  argv: string[],
  env: Record<string, string>,
): Promise<Outcome> {
  const { signal, seconds, tried } = command;
  const { maxOutput } = workspace.sandbox;
  signal?.throwIfAborted();
  const { tree, env: mark } = newProcessTree(workspace.state);
  const child = spawn('/bin/sh', [...WAIT_THEN_EXEC, ...argv], {
    cwd: workspace.root,
    env: { ...env, ...mark },
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];
  recordRootProcess(tree, pid);

  const chunks: Buffer[] = [];
  const stops: Stop[] = [];
  let size = 0;
  const stop = (why: Stop): void => {
    stops.push(why);
    if (child.exitCode === null && child.signalCode === null) kill(-pid);
  };
  const abort = (): void => stop('aborted');
  const timer = setTimeout(stop, seconds * 1000, 'timeout');
  signal?.addEventListener('abort', abort);
  child.stdout.on('data', (chunk: Buffer) => {
    if (size > maxOutput) return;
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxOutput) stop('output-limit');
  });
  // If the process was killed before it read the line, its exit reports that.
  child.stdin.on('error', () => {});
  const started = Promise.resolve(workspace.requireLease?.()).then(() => child.stdin.end('\n'), abort);
  const drained = once(child.stdout, 'close').catch(() => {});
  const [code, killer] = await new Promise<[number | null, NodeJS.Signals | null]>((resolve) => {
    child.once('exit', (...ending) => {
      // In the same tick as the leader is reaped, so that its pid cannot have been reused.
      kill(-pid);
      resolve(ending);
    });
  });
  clearTimeout(timer);
  signal?.removeEventListener('abort', abort);
  await started;
  await killProcessTree(tree);
  await Promise.race([drained, sleep(DRAIN_MS, null, { ref: false })]);
  child.stdout.destroy();
  signal?.throwIfAborted();

  const output = withoutRedraws(Buffer.concat(chunks).subarray(0, maxOutput).toString());
  const ended = (why: string, failure: Failure): Outcome =>
    outcomeOf(tried, `${output.trimEnd()}\n[ended after ${why}]`.trimStart(), failure);
  if (stops[0] === 'timeout')
    return ended(counted(seconds, 'second'), { class: 'timeout', retry: 'unknown' });
  if (stops[0] === 'output-limit')
    return ended(`${counted(maxOutput, 'byte')} of output`, { class: 'output-limit', retry: 'no' });
  if (killer !== null) return outcomeOf(tried, output, { class: `killed by ${killer}`, retry: 'unknown' });
  return outcomeOf(tried, output, code === 0 ? null : { class: `exit ${code}`, retry: 'no' });
}

/** A progress bar redraws its line after a carriage return. Only the last drawing is kept. */
function withoutRedraws(output: string): string {
  if (!output.includes('\r')) return output;
  return output
    .split('\n')
    .map((line) => line.split('\r').findLast((drawing) => drawing !== '') ?? '')
    .join('\n');
}
