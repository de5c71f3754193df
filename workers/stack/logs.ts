import { copyFileSync, openSync, readFileSync, statSync, truncateSync, writeSync } from 'node:fs';
import { join } from 'node:path';

const LOGS = ['supervisor', 'postgres', 'temporal', 'worker'] as const;
export type LogName = (typeof LOGS)[number];
const LARGEST_LOG = 8 * 1024 * 1024;

export function logOf(home: string, name: LogName): string {
  return join(home, 'logs', `${name}.log`);
}

/** Children write straight to the file, not through a pipe, so they can log after the supervisor is killed. */
export function openLog(home: string, name: LogName): number {
  return openSync(logOf(home, name), 'a', 0o600);
}

export function sizeOfLog(home: string, name: LogName): number {
  return statSync(logOf(home, name), { throwIfNoEntry: false })?.size ?? 0;
}

export function logSince(home: string, name: LogName, offset: number): string {
  if (sizeOfLog(home, name) <= offset) return '';
  return readFileSync(logOf(home, name)).subarray(offset).toString();
}

/** Keeps one earlier file. It copies and truncates because the writers hold the file open. */
export function trimLogs(home: string): void {
  for (const name of LOGS) {
    if (sizeOfLog(home, name) < LARGEST_LOG) continue;
    try {
      copyFileSync(logOf(home, name), `${logOf(home, name)}.1`);
    } finally {
      truncateSync(logOf(home, name));
    }
  }
}

/** Writes to the supervisor's own log. */
export function log(line: string): void {
  try {
    writeSync(1, `${new Date().toISOString()} [${process.pid}] ${line}\n`);
  } catch {
    // A full disk must not take the supervisor down.
  }
}
