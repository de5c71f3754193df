// A lock is a folder whose one entry names its holder. It lasts exactly as long as that process: a killed
// holder frees it at once, and a frozen or sleeping one keeps it, which a lock with a timeout (proper-lockfile) does not.
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../core/errors.js';
import { listIfPresent } from './home.js';
import { identify, isAlive, nameOf, type Process, processNamed } from './processes.js';

export function holderOf(lock: string): Process | null {
  return (
    listIfPresent(lock)
      .map(processNamed)
      .find((holder) => holder !== null && isAlive(holder)) ?? null
  );
}

/** The path of this process's entry, whose removal frees the lock. Null when a living process holds it. */
export function tryLock(lock: string): string | null {
  // Entries are removed by name, so a slow competitor cannot remove a newer holder's.
  for (const entry of listIfPresent(lock)) {
    const holder = processNamed(entry);
    if (holder && isAlive(holder)) return null;
    rmSync(join(lock, entry), { force: true });
  }
  const self = identify(process.pid);
  if (!self) throw new Error('This process cannot find itself in the process table.');
  const candidate = mkdtempSync(`${lock}-`);
  try {
    writeFileSync(join(candidate, nameOf(self)), '');
    // A rename replaces a folder only if that is empty.
    renameSync(candidate, lock);
    return join(lock, nameOf(self));
  } catch (error) {
    rmSync(candidate, { recursive: true, force: true });
    if (codeOf(error) === 'ENOTEMPTY' || codeOf(error) === 'EEXIST') return null;
    throw error;
  }
}
