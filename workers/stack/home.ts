import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { codeOf, messageOf, usageError } from '../../core/errors.js';

const FOLDERS = ['run', 'run/children', 'logs', 'postgres', 'temporal'];

/** The supervisor's lock; see lock.ts. */
export function lockOf(home: string): string {
  return join(home, 'run/lock');
}

/** Creates the home. A folder that already holds other things keeps its mode; ours inside it are private. */
export function prepareHome(home: string): void {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const { uid, mode } = statSync(home);
    const shared = (mode & 0o1000) !== 0;
    if (uid === process.getuid?.() && !shared && readdirSync(home).length === 0) chmodSync(home, 0o700);
    checkHome(home, true);
    for (const folder of FOLDERS) mkdirSync(join(home, folder), { recursive: true, mode: 0o700 });
    chmodSync(join(home, 'run'), 0o700);
  } catch (error) {
    throw unusableHome(home, error);
  }
}

/** Throws unless this user can write to an existing folder: the home itself, or the one in which it will be. */
export function checkHome(home: string, itself: boolean): void {
  if (!statSync(home).isDirectory()) throw new Error('it is not a folder');
  accessSync(home, constants.R_OK | constants.W_OK | constants.X_OK);
  const run = itself && statSync(join(home, 'run'), { throwIfNoEntry: false });
  if (run && run.uid !== process.getuid?.()) throw new Error(`it belongs to the user with id ${run.uid}`);
}

export function unusableHome(home: string, cause: unknown): Error {
  return usageError(
    'home-unusable',
    `Stint cannot keep its state in ${home}: ${messageOf(cause)}.`,
    'Set STINT_HOME to a folder of your own on a local disk.',
    cause,
  );
}

export function listIfPresent(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return [];
    throw error;
  }
}

/** A crash leaves the old content or the new, never a part. */
export function writePrivateFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600 });
  moveDurably(`${path}.new`, path);
}

export function moveDurably(from: string, to: string): void {
  sync(from);
  renameSync(from, to);
  sync(resolve(to, '..'));
}

function sync(path: string): void {
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
