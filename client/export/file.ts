import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, sep } from 'node:path';
import { codeOf, messageOf, usageError } from '../../core/errors.js';
import {
  FOUND_FOLDER,
  INDEX_FILE,
  PRIVATE_FOLDER,
  PROGRESS_FILE,
  RESULTS_FILE,
  SUMMARIES_FOLDER,
} from '../../core/jobs/folder-marker.js';
import { canonical, markedJob } from '../jobs/folders.js';

const RESERVED = [RESULTS_FILE, PROGRESS_FILE, INDEX_FILE, SUMMARIES_FOLDER, FOUND_FOLDER, PRIVATE_FOLDER];

/** The real path of a file that an export may replace. `outs` are output folders that may lack their marker. */
export function exportPath(file: string, outs: string[]): string {
  const path = canonical(file);
  const remedy = 'Name another file with --out.';
  for (let folder = dirname(path); ; folder = dirname(folder)) {
    const [name = ''] = relative(folder, path).split(sep);
    if (RESERVED.includes(name.toLowerCase()) && (outs.includes(folder) || markedJob(folder) !== null))
      throw usageError('out-is-output', `${join(folder, name)} is a job's own output.`, remedy);
    if (folder === dirname(folder)) break;
  }
  if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory())
    throw usageError(
      'out-no-folder',
      `There is no folder ${dirname(path)}.`,
      'Create it, or name another file.',
    );
  if (file.endsWith(sep) || statSync(file || path, { throwIfNoEntry: false })?.isFile() === false)
    throw usageError('out-not-file', `"${file}" is not a file.`, `${remedy} Without it, stdout is used.`);
  return path;
}

/** Replaces the file only once the new one is complete, and keeps its permissions. */
export async function writeAtomically(
  path: string,
  content: AsyncIterable<string | Buffer>,
  signal?: AbortSignal,
): Promise<void> {
  const temporary = join(
    dirname(path),
    `.${basename(path).slice(0, 40)}.${randomBytes(4).toString('hex')}.tmp`,
  );
  const mode = statSync(path, { throwIfNoEntry: false })?.mode;
  const file = await open(temporary, 'wx', mode).catch((error: unknown) => {
    throw usageError(
      'out-not-writable',
      `Cannot write in ${dirname(path)}: ${codeOf(error) ?? messageOf(error)}.`,
      'Name another file with --out.',
      error,
    );
  });
  try {
    await writeFile(file, content, { signal });
    await file.sync();
    await rename(temporary, path);
  } finally {
    await file.close();
    await rm(temporary, { force: true });
  }
}
