import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from '../../core/environment/installation.js';

export const RELEASES = installed('test/upgrade/releases');

/** Stands, in a release's files, for the folder in which it was recorded. */
export const ROOT = '/recorded';

export function releases() {
  return readdirSync(RELEASES, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name: version }) => {
      const path = (name: string) => join(RELEASES, version, name);
      return {
        version,
        path,
        list: (folder: string) => readdirSync(path(folder)).sort(),
        /** With `root`, as if it had been recorded there. */
        read: (name: string, root = ROOT) => readFileSync(path(name), 'utf8').replaceAll(ROOT, root),
      };
    });
}
