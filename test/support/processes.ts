import { readFileSync } from 'node:fs';

/** Signals processes. Returns whether any was alive; a zombie is not. */
export function kill(
  pids: number | null | undefined | (number | null | undefined)[],
  signal: NodeJS.Signals | 0 = 'SIGKILL',
) {
  const alive = [pids].flat().filter((pid) => {
    try {
      return pid && process.kill(pid, signal) && !isZombie(pid);
    } catch {
      return false;
    }
  });
  return alive.length > 0;
}

function isZombie(pid: number) {
  return process.platform === 'linux' && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
}
