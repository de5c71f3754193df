// Installs and builds whatever is missing or stale. It runs before any dependency is there, and as `prepare`.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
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
if (major < 20 || (major === 20 && minor < 12)) {
  console.error(`Stint needs Node 20.12 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

// npm would link the global package to a temporary clone and then delete it (npm/cli#3692).
const {
  npm_config_global: global,
  npm_config_install_links: copies,
  _PACOTE_NO_PREPARE_: cloned,
} = process.env;
if (cloned && global === 'true' && copies !== 'true') {
  console.error('To install Stint globally from a git URL, add --install-links to the npm command.');
  process.exit(1);
}

// npm writes its own copy of the lock file last, in the same moment as the real one.
const INSTALLED = 'node_modules/.package-lock.json';
if (modified(INSTALLED) + 2000 < modified('package-lock.json')) {
  const verb = modified(INSTALLED) ? ['install', '--no-save'] : ['ci'];
  // With scripts it would run this one again. And under `npm install --global` it inherits that flag.
  const flags = ['--include=dev', '--ignore-scripts', '--global=false', '--no-audit', '--loglevel=error'];
  step('Installing dependencies', 'npm', ...verb, ...flags);
  utimesSync(join(root, INSTALLED), new Date(), new Date());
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
