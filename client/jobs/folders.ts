/** What a caller needs to know of an output folder. It only looks; workers do all the writing. */

import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { homeOf } from '../../core/environment/home.js';
import { isWithin } from '../../core/environment/paths.js';
import type { Env } from '../../core/environment/settings.js';
import { usageError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import {
  INDEX_FILE,
  MARKER_FILE,
  PROGRESS_FILE,
  parseMarker,
  RESULTS_FILE,
  SUMMARIES_FOLDER,
} from '../../core/jobs/folder-marker.js';
import { isDatabaseUrl, withoutPassword } from '../../inputs/database.js';

/** The absolute path with symlinks resolved. It need not exist. */
export function canonical(path: string): string {
  const absolute = resolve(path);
  return existsSync(absolute)
    ? realpathSync(absolute)
    : join(canonical(dirname(absolute)), basename(absolute));
}

/** The id of the job that a folder says it belongs to. */
export function markedJob(folder: string): string | null {
  const marker = join(folder, MARKER_FILE);
  return existsSync(marker) ? parseMarker(readFileSync(marker, 'utf8')) : null;
}

export function requireWritable(folder: string): void {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const remedy = 'Name another folder with --out.';
  if (!statSync(nearest).isDirectory())
    throw usageError('out-not-folder', `${nearest} is a file, not a folder.`, remedy);
  try {
    accessSync(nearest, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw usageError('out-not-writable', `You cannot write in ${nearest}.`, remedy, error);
  }
}

/** Refuses a folder, belonging to no job, in which a new job would overwrite something. */
export function requireNoOutput(folder: string): void {
  const found = [RESULTS_FILE, PROGRESS_FILE, INDEX_FILE, SUMMARIES_FOLDER].find((name) =>
    existsSync(join(folder, name)),
  );
  if (found === undefined) return;
  throw usageError(
    'foreign-output',
    `${folder} already holds ${found}, which this ledger did not write.`,
    'Name another folder with --out, or move that away.',
  );
}

/** The output folder is never read, so an input inside it would seem to be empty. */
export function requireOutside(inputs: string[], folder: string): void {
  const inside = inputs.find((input) => input !== '-' && isWithin(folder, canonical(input)));
  if (inside === undefined) return;
  throw usageError(
    'input-in-output',
    `${inside} is in the output folder, which is never read as input.`,
    'Give --out a folder of its own.',
  );
}

/** Where the text of the documents that were read for an output folder is kept, until its job is deleted. */
export function parseCacheOf({ env }: { env: Env }, out: string): string {
  return join(homeOf(env), 'parsed', sha256(out).toString('hex', 0, 12));
}

/** Inputs as they may be stored or shown. */
export function storedInputs(inputs: string[]): string[] {
  return inputs.map((input) => (isDatabaseUrl(input) ? withoutPassword(input) : input));
}
