import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, serviceError } from '../../../../core/errors.js';
import { HAS_PROC, ps, startTimeOf } from '../../../os/processes.js';

/**
 * The path of a file that stands for one started program and all its descendants. It is written before the
 * program starts. Its name is a marker that they inherit in their environment, and it holds the first process's
 * pid and start time. A process is killed only if it matches one of the two, so a reused pid is never killed.
 */
type ProcessTree = string;

const MARK = 'STINT_TOOL';
const POLL_MS = 10;
const POLLS = 1000;

/** Empty on any error: other users' processes cannot be read. */
function read(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

function marked(tree: ProcessTree): number[] {
  const mark = `${MARK}=${basename(tree)}`;
  if (!HAS_PROC) {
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

/** Start the program with `env` added to its environment, then call `recordRootProcess`. */
export function newProcessTree(state: string): { tree: ProcessTree; env: Record<string, string> } {
  const tree = join(state, 'processes', randomBytes(16).toString('hex'));
  mkdirSync(dirname(tree), { recursive: true });
  writeFileSync(tree, '');
  return { tree, env: { [MARK]: basename(tree) } };
}

export function recordRootProcess(tree: ProcessTree, pid: number): void {
  const startTime = startTimeOf(pid);
  if (startTime !== null) writeFileSync(tree, `${pid} ${startTime}`);
}

/** Returns once none of them is left. The record goes last, so a crash here leaves it for the next try. */
export async function killProcessTree(tree: ProcessTree): Promise<void> {
  const [first, startTime] = read(tree).split(' ');
  for (let polls = 0; ; polls++) {
    const pids = marked(tree);
    if (startTime !== undefined && startTimeOf(Number(first)) === startTime) pids.push(Number(first));
    if (pids.length === 0) break;
    if (polls === POLLS) {
      throw serviceError(
        'tool-alive',
        `A tool's process (pid ${pids[0]}) does not end.`,
        'End it yourself, then resume the job.',
      );
    }
    // A group with a living process's id was made by that process, so it belongs to the tree too.
    for (const pid of pids) for (const target of [-pid, pid]) kill(target);
    await sleep(POLL_MS);
  }
  rmSync(tree, { force: true });
}

export async function killProcessTrees(state: string): Promise<void> {
  const folder = join(state, 'processes');
  for (const name of existsSync(folder) ? readdirSync(folder) : []) await killProcessTree(join(folder, name));
}
