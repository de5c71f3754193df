import { existsSync, mkdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { homeOf as stintHomeOf } from '../../../../core/environment/home.js';
import { isWithin } from '../../../../core/environment/paths.js';
import { codeOf, usageError } from '../../../../core/errors.js';
import { lstatOrNull } from '../paths.js';
import { placeholderFileIn } from '../secrets/commands.js';
import type { Workspace } from '../types.js';
import { borrowedBy, keptAt, shownAt } from './checkout.js';

interface Mount {
  at: string;
  args: string[];
}

/** What one command may see and do. Paths are from the workspace's root. */
interface View {
  readOnly: readonly string[];
  /** Secret files, which the command sees replaced by a placeholder. */
  masked: readonly string[];
  network: boolean;
  /** A folder to show as /tmp, which is otherwise empty. */
  temporary?: string | undefined;
}

/** Where build tools write inside node_modules. */
const PACKAGE_SCRATCH = ['.cache', '.tmp', '.vite', '.vite-temp'];
const SYSTEM = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/etc',
  '/opt',
  '/nix/store',
  '/sys/devices/system/cpu',
];
const SYSTEM_SECRETS = [
  '/etc/shadow',
  '/etc/shadow-',
  '/etc/gshadow',
  '/etc/gshadow-',
  '/etc/ssh',
  '/etc/ssl/private',
];
/** What a program in some prefix's bin/ needs from that prefix. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share', 'conf', 'pyvenv.cfg'];
/** Version managers whose shims lead elsewhere. These folders hold programs and no credentials. */
const MANAGERS = [
  '.rustup',
  '.pyenv',
  '.rbenv',
  '.nodenv',
  '.asdf',
  '.tool-versions',
  '.volta',
  '.sdkman/candidates',
  '.local/share/mise',
  '.local/share/uv/python',
  '.local/share/uv/tools',
  '.local/share/pipx/venvs',
];
/** Hidden even inside a path that the job mounts, unless it names them. */
const SECRETS = [
  '.ssh',
  '.gnupg',
  '.aws',
  '.azure',
  '.kube',
  '.docker',
  '.config',
  '.netrc',
  '.npmrc',
  '.pypirc',
  '.pgpass',
  '.git-credentials',
  '.cargo/credentials.toml',
  '.local/share/keyrings',
  '.claude',
  '.claude.json',
];
/** Per-job caches, kept between commands so that downloads stay. Settings are not kept: ~/.npmrc could alter a check. */
const CACHES = [
  '.cache',
  '.npm',
  '.m2/repository',
  '.gradle/caches',
  '.gradle/wrapper',
  '.cargo/registry',
  'go/pkg/mod',
];

function real(path: string): string | null {
  return existsSync(path) ? realpathSync(path) : null;
}

export function homeOf(env: NodeJS.ProcessEnv): string {
  const home = real(env.HOME || homedir());
  return home === null || home === '/' ? '/home/sandbox' : home;
}

/** PATH by real folders, which is how they are mounted, and with the Node that runs Stint as a last resort. */
export function pathOf(workspace: Workspace): string[] {
  const [{ env }, root] = [workspace, shownAt(workspace, workspace.root)];
  const folders = [...(env.PATH ?? '/usr/bin:/bin').split(delimiter), dirname(process.execPath)].filter(
    isAbsolute,
  );
  return [...new Set(folders.flatMap((folder) => (isWithin(root, folder) ? folder : (real(folder) ?? []))))];
}

const readable = (path: string, at = path): Mount => ({ at, args: ['--ro-bind', path, at] });
const writable = (path: string, at = path): Mount => ({ at, args: ['--bind', path, at] });
const empty = (at: string): Mount => ({ at, args: ['--tmpfs', at] });

function system(path: string): Mount {
  return lstatOrNull(path)?.isSymbolicLink()
    ? { at: path, args: ['--symlink', readlinkSync(path), path] }
    : readable(path);
}

function toolchains(workspace: Workspace, home: string): string[] {
  const prefixes = pathOf(workspace).flatMap((folder) => {
    const prefix = dirname(folder);
    if (basename(folder) !== 'bin' || prefix === home) return [folder];
    const names = prefix === join(home, '.local') ? ['lib'] : BESIDE_BIN;
    return [folder, ...names.map((name) => join(prefix, name))];
  });
  return [...prefixes, ...MANAGERS.map((name) => join(home, name))].filter(
    (path) => existsSync(path) && !isWithin(path, home) && path !== '/tmp',
  );
}

/** Paths inside the workspace are dropped: they are open already, and the agent could turn one into a link. */
function outsidePaths(workspace: Workspace, paths: readonly string[], home: string): string[] {
  const root = shownAt(workspace, workspace.root);
  const outside = paths
    .map((path) => resolve(root, path.replace(/^~(?=\/|$)/, home)))
    .filter((path) => !isWithin(root, path));
  return outside.flatMap((path) => {
    const found = real(path);
    if (found !== null) return [found];
    throw usageError(
      'sandbox-path-missing',
      `The job's sandbox names ${path}, which does not exist.`,
      'Create it, or take it out of `sandbox.read` and `sandbox.write`.',
    );
  });
}

/** They are made here, since bubblewrap cannot make them inside a read-only mount. */
function scratchIn(folder: string): string[] {
  if (basename(folder) !== 'node_modules' || !existsSync(folder)) return [];
  return PACKAGE_SCRATCH.map((name) => join(folder, name)).filter((path) => {
    try {
      if (lstatOrNull(path) === null) mkdirSync(path);
    } catch (error) {
      if (!['EACCES', 'EROFS'].includes(codeOf(error) ?? '')) throw error;
    }
    return lstatOrNull(path)?.isDirectory();
  });
}

interface OutsideView {
  systems: string[];
  tools: string[];
  read: string[];
  write: string[];
  hidden: string[];
  /** Those of the readable paths that hold programs, or that the job names. */
  libraries: string[];
}

/** What commands see of this machine beside the workspace. */
export function outsideView(workspace: Workspace, network = false): OutsideView {
  const { root, state, env, sandbox, checkout } = workspace;
  const home = homeOf(env);
  const write = outsidePaths(workspace, sandbox.write, home);
  const read = outsidePaths(workspace, sandbox.read, home);
  const systems = SYSTEM.filter((path) => existsSync(path));
  const resolver = network ? real('/etc/resolv.conf') : null;

  const given = [
    ...systems.filter((path) => !isWithin(path, home)),
    checkout?.top ?? root,
    ...write,
    ...read,
  ];
  const tools: string[] = [];
  for (const path of [...toolchains(workspace, home), ...(resolver ? [resolver] : [])].sort()) {
    if (![...given, ...tools].some((folder) => isWithin(folder, path))) tools.push(path);
  }
  const own = [stintHomeOf(env), state];
  const hidden = [...own, ...SYSTEM_SECRETS, ...SECRETS.map((name) => join(home, name))]
    .flatMap((path) => real(path) ?? [])
    .filter((path) => [...systems, ...given, ...tools].some((folder) => isWithin(folder, path)))
    .filter((path) => ![root, ...write, ...read].includes(path));
  const libraries = [...systems.filter((path) => !/^\/(etc|sys)/.test(path)), ...tools, ...read, ...write];
  // A checkout may lie under /opt, and commands see only the worktree in its place.
  const isCovered = (path: string): boolean => checkout !== undefined && isWithin(path, checkout.top);
  return { systems, tools, read, write, hidden, libraries: libraries.filter((path) => !isCovered(path)) };
}

/**
 * Bubblewrap's arguments for the file system. It starts empty, and only what is listed here is added,
 * so other people's files, sockets and secrets are absent without having to be known.
 */
export function mountsFor(workspace: Workspace, { readOnly, masked, network, temporary }: View): string[] {
  const { root, state, env, checkout } = workspace;
  const home = homeOf(env);
  const { systems, tools, read, write, hidden } = outsideView(workspace, network);
  const shown = [
    ...systems.filter((path) => !isWithin(path, home)),
    checkout?.top ?? root,
    ...write,
    ...read,
    ...tools,
  ];
  const caches = CACHES.filter(
    (name) => !shown.some((path) => isWithin(path, join(home, name)) || isWithin(join(home, name), path)),
  );
  const protectedPaths = readOnly.map((path) => join(root, path));

  const mounts: Mount[] = [
    ...systems.map(system),
    { at: '/proc', args: ['--proc', '/proc'] },
    { at: '/dev', args: ['--dev', '/dev'] },
    temporary === undefined ? empty('/tmp') : writable(temporary, '/tmp'),
    ...['/var/tmp', home].map(empty),
    ...caches.map((name) => {
      const kept = join(state, 'caches', name.replaceAll('/', '-'));
      mkdirSync(kept, { recursive: true });
      return writable(kept, join(home, name));
    }),
    ...[...tools, ...read].map((path) => readable(path)),
    ...write.map((path) => writable(path)),
    ...(checkout ? [readable(checkout.worktree, checkout.top)] : []),
    writable(root, shownAt(workspace, root)),
    ...protectedPaths.map((path) => readable(path, shownAt(workspace, path))),
    ...(checkout ? [readable(checkout.objects, join(checkout.top, '.git/objects'))] : []),
    ...borrowedBy(workspace).flatMap((path) => (existsSync(path) ? [readable(path)] : [])),
    ...[...new Set([...protectedPaths.map((path) => keptAt(workspace, path)), ...borrowedBy(workspace)])]
      .flatMap(scratchIn)
      .map((path) => empty(shownAt(workspace, path))),
    ...masked.map((path) => readable(placeholderFileIn(state), shownAt(workspace, join(root, path)))),
    ...hidden.map((at) => (statSync(at).isDirectory() ? empty(at) : readable('/dev/null', at))),
  ];
  // A later mount covers an earlier one, so folders come before what is in them. Ties keep the order above.
  return mounts.sort((a, b) => a.at.length - b.at.length).flatMap(({ args }) => args);
}
