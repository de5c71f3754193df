import { setTimeout as sleep } from 'node:timers/promises';
import { startTimeOf } from '../../activities/os/processes.js';
import { codeOf } from '../../core/errors.js';

/** A pid may be reused, but a pid and a start time identify one process. */
export interface Process {
  pid: number;
  startTime: string;
}

const POLL_MS = 25;

/** Null when the pid is free or a zombie's. */
export function identify(pid: number): Process | null {
  // It becomes part of a file name, so the boot id is shortened and colons are replaced.
  const startTime = startTimeOf(pid)
    ?.replace(/-[\da-f-]+/, '')
    .replaceAll(':', '_');
  return startTime === undefined ? null : { pid, startTime };
}

export function isAlive({ pid, startTime }: Process): boolean {
  return identify(pid)?.startTime === startTime;
}

/** A file name. Processes are recorded as empty files, which no crash can leave half written. */
export function nameOf({ pid, startTime }: Process): string {
  return `${pid}.${startTime}`;
}

export function processNamed(name: string): Process | null {
  const [, pid, startTime] = /^(\d+)\.(\w+)$/.exec(name) ?? [];
  return pid && startTime ? { pid: Number(pid), startTime } : null;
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

/** Whether the condition came true in time. It counts polls, so a clock change or a suspend does not end the wait. */
export async function until(
  condition: () => boolean | Promise<boolean>,
  limitMs = Infinity,
): Promise<boolean> {
  for (let waited = 0; !(await condition()); waited += POLL_MS) {
    if (waited >= limitMs) return false;
    await sleep(POLL_MS);
  }
  return true;
}
