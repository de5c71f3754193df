import { childrenOf, endChildren } from './children.js';
import { lockOf, unusableHome } from './home.js';
import { holderOf } from './lock.js';
import { end, isAlive, type Process, until } from './processes.js';

/** Longer than the supervisor takes to end three children that all ignore it. */
const SUPERVISOR_GRACE_MS = 70_000;

export async function stopHome(home: string): Promise<boolean> {
  const supervisor = supervisorOf(home);
  if (supervisor) {
    await end(supervisor, 'SIGTERM', SUPERVISOR_GRACE_MS);
    // It has ended, but a script may look for its pid next, so its parent gets a moment to reap it.
    await until(() => !isListed(supervisor.pid), 500);
  }
  // The children are read before the lock: if nobody holds it afterwards, none of them has a supervisor.
  // If somebody does, a new supervisor has started, and it ends the orphans itself.
  const orphans = childrenOf(home);
  if (supervisorOf(home)) return supervisor !== null;
  const anyAlive = orphans.some(isAlive);
  await endChildren(orphans);
  return supervisor !== null || anyAlive;
}

function supervisorOf(home: string): Process | null {
  try {
    return holderOf(lockOf(home));
  } catch (error) {
    throw unusableHome(home, error);
  }
}

function isListed(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
