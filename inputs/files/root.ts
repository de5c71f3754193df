/** Confines the inputs of a remote caller, such as a client of the HTTP API, to one folder. */

import { type FileHandle, readlink, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, resolve } from 'node:path';
import { isWithin } from '../../core/environment/paths.js';
import { usageError } from '../../core/errors.js';

/** Refuses a path outside the root. The message does not reveal whether the path exists. */
export async function requireWithin(root: string, input: string): Promise<void> {
  // A glob can leave the root through its alternatives and escapes, as in `{..,a}/b` and `{/etc,a}`.
  const climbs = /(^|[/{,(|])\.\.($|[/},)|])|[{,(|]\/|\\/.test(input);
  if (!climbs && !isAbsolute(input) && isWithin(root, await nearestReal(resolve(root, input)))) return;
  throw usageError(
    'outside-root',
    `${JSON.stringify(input)} is not a path within the root.`,
    'Give a path relative to the root, with no "..", no backslash, and no link that leaves it.',
  );
}

/** A link can be swapped in after a file was found, so this checks the open handle and not the path. */
export async function isOpenedWithin(root: string, path: string, handle: FileHandle): Promise<boolean> {
  if (process.platform === 'linux') return isWithin(root, await readlink(`/proc/self/fd/${handle.fd}`));
  const real = await realpath(path);
  const [opened, named] = await Promise.all([handle.stat(), stat(real)]);
  return isWithin(root, real) && opened.dev === named.dev && opened.ino === named.ino;
}

/** The real path of the path itself, or else of the nearest folder above it that exists. */
function nearestReal(path: string): Promise<string> {
  return realpath(path).catch(() => nearestReal(dirname(path)));
}
