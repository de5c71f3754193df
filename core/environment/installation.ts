import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** Node resolves `#package` alike from source, compiled and bundled modules, which lie at different depths. */
const ROOT = dirname(createRequire(import.meta.url).resolve('#package'));

/** Where a file of this package is installed. */
export function installed(path: string): string {
  return join(ROOT, path);
}

export function version(): string {
  return JSON.parse(readFileSync(installed('package.json'), 'utf8')).version;
}
