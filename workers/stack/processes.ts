import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../core/errors.js';
import { readIfPresent } from './home.js';

/** A pid alone may have been reused. With the moment of its birth it names one process for ever. */
export interface Process {
  pid: number;
  birth: string;
}

const POLL_EVERY = 25;
const boot = readIfPresent('/proc/sys/kernel/random/boot_id')?.slice(0, 8);

/** Null when the pid is free or a zombie's. */
export function identify(pid: number): Process | null {
  const birth = boot === undefined ? birthByPs(pid) : birthByProc(pid);
  return birth === null ? null : { pid, birth };
}

function birthByProc(pid: number): string | null {
  const stat = readIfPresent(`/proc/${pid}/stat`);
  if (!stat) return null;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, started] = [fields[0], fields[17], fields[19]];
  // A dying process shows as a zombie while its other threads still hold its ports and files.
  return (state === 'Z' || state === 'X') && Number(threads) <= 1 ? null : `${boot}_${started}`;
}

export function birthByPs(pid: number): string | null {
  const { stdout, error } = spawnSync('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  if (error) throw error;
  const [state, ...started] = stdout.trim().split(/[\s:]+/);
  return !state || state.startsWith('Z') ? null : started.join('_');
}

export function isAlive({ pid, birth }: Process): boolean {
  return identify(pid)?.birth === birth;
}

/** A file name. Processes are recorded as empty files, which no crash can leave half written. */
export function nameOf({ pid, birth }: Process): string {
  return `${pid}.${birth}`;
}

export function processNamed(name: string): Process | null {
  const [, pid, birth] = /^(\d+)\.(\w+)$/.exec(name) ?? [];
  return pid && birth ? { pid: Number(pid), birth } : null;
}

/** SIGKILL goes to the whole group: every process recorded here leads its own. */
export function signal(target: Process, name: NodeJS.Signals): void {
  try {
    if (isAlive(target)) process.kill(name === 'SIGKILL' ? -target.pid : target.pid, name);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}

/** Asks a process to end, wakes it in case it is frozen, and kills it after the grace. */
export async function end(target: Process, request: NodeJS.Signals, graceMs: number): Promise<void> {
  signal(target, request);
  signal(target, 'SIGCONT');
  if (await until(() => !isAlive(target), graceMs)) return;
  signal(target, 'SIGKILL');
  await until(() => !isAlive(target), 5000);
}

/** Whether the condition came true in time. Time is counted in polls, so a jump of the clock costs one. */
export async function until(
  condition: () => boolean | Promise<boolean>,
  limitMs = Infinity,
): Promise<boolean> {
  for (let waited = 0; !(await condition()); waited += POLL_EVERY) {
    if (waited >= limitMs) return false;
    await sleep(POLL_EVERY);
  }
  return true;
}
