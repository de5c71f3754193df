// Installs and builds whatever is missing or stale. It runs before any dependency is there.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function step(announcement, command, ...args) {
  console.error(announcement);
  const { status } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 3)) {
  console.error(`Stint needs Node 20.3 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

// npm writes its own copy of the lock file last, in the same moment as the real one.
if (modified('node_modules/.package-lock.json') + 2000 < modified('package-lock.json')) {
  step('Installing dependencies', 'npm', 'ci', '--include=dev', '--no-audit', '--loglevel=error');
}

const { include } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'));
const sources = include
  .filter(modified)
  .flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)),
  );
const built = modified('dist/workflows/bundle.js');
if (['package-lock.json', ...sources].some((path) => modified(path) > built)) {
  step('Building', process.execPath, 'scripts/build.js');
}
