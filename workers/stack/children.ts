// Every child is recorded under run/children, so that anyone can end it after its supervisor is killed.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.js';
import { listIfPresent } from './home.js';
import { type LogName, logSince, openLog, sizeOfLog } from './logs.js';
import { end, identify, nameOf, type Process, processNamed } from './processes.js';

/** In the order in which they stop. SIGINT is Postgres's fast shutdown, which waits for no client. */
const ROLES = {
  worker: { log: 'worker', stop: 'SIGTERM', graceMs: 20_000 },
  temporal: { log: 'temporal', stop: 'SIGTERM', graceMs: 10_000 },
  initdb: { log: 'postgres', stop: 'SIGKILL', graceMs: 1000 },
  postgres: { log: 'postgres', stop: 'SIGINT', graceMs: 30_000 },
} satisfies Record<string, { log: LogName; stop: NodeJS.Signals; graceMs: number }>;
type Role = keyof typeof ROLES;

export interface RecordedChild extends Process {
  role: string;
  file: string;
}

export interface Child {
  handle: ChildProcess;
  /** How it ended, as the rest of a sentence. Null while it runs. */
  ending: string | null;
  ended: Promise<void>;
  /** What it has written to its log. */
  output(): string;
}

/** What a child needs of its supervisor. Nothing is started once `signal` is aborted. */
export interface Context {
  home: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  progress(line: string): void;
}

/** The program waits for a line that is sent once it is recorded, so no crash leaves it running unrecorded. */
const WAIT_THEN_EXEC = ['-c', 'read -r go && exec "$@"', 'sh'];

/** This process's children, kept in memory too because the home may be deleted or replaced. */
const own = new Map<string, RecordedChild>();

export function startChild(
  { home, signal }: Context,
  role: Role,
  command: string[],
  env: NodeJS.ProcessEnv,
): Child {
  signal.throwIfAborted();
  const { log } = ROLES[role];
  const offset = sizeOfLog(home, log);
  const fd = openLog(home, log);
  const handle = spawn('/bin/sh', [...WAIT_THEN_EXEC, ...command], {
    cwd: home,
    env,
    detached: true,
    stdio: role === 'worker' ? ['pipe', fd, fd, 'ipc'] : ['pipe', fd, fd],
  });
  closeSync(fd);
  const self = handle.pid === undefined ? null : identify(handle.pid);
  const file = self && join(home, 'run/children', `${role}-${nameOf(self)}`);
  const child: Child = {
    handle,
    ending: null,
    output: () => logSince(home, log, offset),
    ended: new Promise<string>((resolve) => {
      handle.on('error', (error) => resolve(`could not be run (${messageOf(error)})`));
      handle.on('exit', (code, by) => resolve(by ? `was ended by ${by}` : `exited with code ${code}`));
    }).then((ending) => {
      child.ending = ending;
      if (file && own.delete(file)) rmSync(file, { force: true });
    }),
  };
  // If the child died before it read the line, its exit reports that.
  handle.stdin?.on('error', () => {});
  try {
    if (file) {
      own.set(file, { ...self, role, file });
      writeFileSync(file, '');
    }
    handle.stdin?.write('\n');
  } finally {
    handle.stdin?.end();
  }
  return child;
}

/** How a child ended, with the most useful line of its log. */
export function describeExit(name: string, child: Child): string {
  const lines = child
    .output()
    .split('\n')
    .filter((line) => line.trim() !== '');
  const errorLine = lines.findLast((line) => /FATAL|PANIC|\berror\b.*:|Error.*:/.test(line)) ?? lines.at(-1);
  const detail = child.handle.signalCode === 'SIGKILL' ? undefined : errorLine?.trim().slice(0, 400);
  return `${name} ${child.ending}${detail ? `: ${detail}` : '.'}`;
}

export function childrenOf(home: string): RecordedChild[] {
  const folder = join(home, 'run/children');
  return listIfPresent(folder).flatMap((entry) => {
    const [role = '', name = ''] = entry.split('-');
    const child = processNamed(name);
    return child ? [{ ...child, role, file: join(folder, entry) }] : [];
  });
}

/** Adopts the children that an earlier supervisor recorded. Only the holder of the home's lock may. */
export function adoptChildren(home: string): RecordedChild[] {
  for (const orphan of childrenOf(home)) own.set(orphan.file, orphan);
  return ownChildren();
}

export function ownChildren(): RecordedChild[] {
  return [...own.values()];
}

export async function endChildren(children: RecordedChild[]): Promise<void> {
  for (const [role, { stop, graceMs }] of Object.entries(ROLES)) {
    await Promise.all(
      children
        .filter((child) => child.role === role)
        .map(async (child) => {
          await end(child, stop, graceMs);
          rmSync(child.file, { force: true });
        }),
    );
  }
}
