import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { codeOf } from '../../core/errors.js';

/** Null when the file does not exist, or its process has ended. */
export function readIfPresent(path: string): string | null {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ESRCH'].includes(codeOf(error) ?? '')) return null;
    throw error;
  }
}

const bootId = readIfPresent('/proc/sys/kernel/random/boot_id')?.trim();
export const HAS_PROC = bootId !== undefined;

export function ps(...args: string[]): string {
  const env = { LC_ALL: 'C', TZ: 'UTC' };
  const { stdout, error } = spawnSync('/bin/ps', args, { encoding: 'latin1', env, maxBuffer: 2 ** 28 });
  if (error) throw error;
  return stdout;
}

/** When a process started, which tells it from a later one with the same pid. Null for a free pid or a zombie. */
export function startTimeOf(pid: number): string | null {
  if (!HAS_PROC) return startTimeByPs(pid);
  const stat = readIfPresent(`/proc/${pid}/stat`);
  if (!stat) return null;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, started] = [fields[0], fields[17], fields[19]];
  // A dying process shows as a zombie while its other threads still hold its ports and files.
  return (state === 'Z' || state === 'X') && Number(threads) <= 1 ? null : `${bootId}_${started}`;
}

export function startTimeByPs(pid: number): string | null {
  const [state, ...started] = ps('-o', 'stat=', '-o', 'lstart=', '-p', String(pid)).trim().split(/\s+/);
  return !state || state.startsWith('Z') ? null : started.join('_');
}
