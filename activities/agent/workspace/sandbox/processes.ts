import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, serviceError } from '../../../../core/errors.js';

/**
 * The path of a file that stands for one started program and all its descendants. It exists before the
 * program does. Its name is a mark that they inherit in their environment, and it holds the first process's
 * pid and moment of birth. Only those two proofs get a process signalled, so a reused pid never is.
 */
type Family = string;

const MARK = 'STINT_TOOL';
const POLL_EVERY = 10;
const POLLS = 1000;
const boot = read('/proc/sys/kernel/random/boot_id').trim();

function read(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

function ps(...args: string[]): string {
  return (
    spawnSync('/bin/ps', args, { encoding: 'latin1', env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: 2 ** 28 })
      .stdout ?? ''
  );
}

/** Null when the pid is free or a zombie's. */
function birthOf(pid: number): string | null {
  if (boot === '') {
    const [state, ...started] = ps('-o', 'stat=', '-o', 'lstart=', '-p', String(pid)).trim().split(/\s+/);
    return !state || state.startsWith('Z') ? null : started.join('_');
  }
  const stat = read(`/proc/${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return stat === '' || fields[0] === 'Z' ? null : `${boot}_${fields[19]}`;
}

function marked(family: Family): number[] {
  const mark = `${MARK}=${basename(family)}`;
  if (boot === '') {
    const rows = ps('-axEww', '-o', 'pid=', '-o', 'command=').split('\n');
    return rows.filter((row) => row.includes(mark)).map((row) => Number.parseInt(row, 10));
  }
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && read(`/proc/${name}/environ`).includes(mark))
    .map(Number);
}

export function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (codeOf(error) !== 'ESRCH' && codeOf(error) !== 'EPERM') throw error;
  }
}

/** Start the program with `env` added to its environment, then call `recordFirst`. */
export function newFamily(state: string): { family: Family; env: Record<string, string> } {
  const family = join(state, 'processes', randomBytes(16).toString('hex'));
  mkdirSync(dirname(family), { recursive: true });
  writeFileSync(family, '');
  return { family, env: { [MARK]: basename(family) } };
}

export function recordFirst(family: Family, pid: number): void {
  const birth = birthOf(pid);
  if (birth !== null) writeFileSync(family, `${pid} ${birth}`);
}

/** Returns once none of them is left. The record goes last, so a crash here leaves it for the next try. */
export async function endFamily(family: Family): Promise<void> {
  const [first, birth] = read(family).split(' ');
  for (let polls = 0; ; polls++) {
    const pids = marked(family);
    if (birth !== undefined && birthOf(Number(first)) === birth) pids.push(Number(first));
    if (pids.length === 0) break;
    if (polls === POLLS) {
      throw serviceError(
        'tool-alive',
        `A tool's process (pid ${pids[0]}) does not end.`,
        'End it yourself, then resume the job.',
      );
    }
    // A group with a living process's id was made by that process, so it is the family's too.
    for (const pid of pids) for (const target of [-pid, pid]) kill(target);
    await sleep(POLL_EVERY);
  }
  rmSync(family, { force: true });
}

export async function endFamilies(state: string): Promise<void> {
  const folder = join(state, 'processes');
  for (const name of existsSync(folder) ? readdirSync(folder) : []) await endFamily(join(folder, name));
}
