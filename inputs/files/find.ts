import { existsSync, type Stats } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { isWithin } from '../../core/environment/paths.js';
import { codeOf, messageOf, usageError } from '../../core/errors.js';
import type { InputOptions, InputReport } from '../types.js';
import { inExportTest } from './export-folders.js';
import { GITIGNORED, Gitignore } from './gitignore.js';
import { includeTest, isArchiveName, NOT_INCLUDED } from './include.js';
import { requireWithin } from './root.js';
import { byCodeUnit, OUTPUT_FOLDER, OUTPUT_MARKER, reasonToSkip, safePath } from './sources.js';

/** A file or pipe that the arguments lead to. */
export interface Found {
  /** Absolute, or `-` for standard input. */
  path: string;
  /** Relative to the folder that was named. */
  name: string;
  /** The name of that folder. */
  within: string;
  named: boolean;
  included: boolean;
  inExport?: boolean;
  /** Null for a pipe. */
  size: number | null;
}

/** The folder or glob that is being expanded. */
interface Walk {
  root: string;
  gitignore: Gitignore | undefined;
  isInExport: (path: string) => boolean;
  /** For a glob: whether it matches the file itself, and not only a folder above it. */
  matches?: (name: string) => boolean;
}

/** Expands folders and globs: arguments in order, each sorted by path, every file once. */
export async function findFiles(
  inputs: string[],
  options: InputOptions,
  ignored: InputReport['ignored'],
): Promise<Found[]> {
  const finder = new Finder(await Promise.all((options.exclude ?? []).map(real)), options, ignored);
  const found: Found[][] = [];
  for (const input of inputs) {
    found.push((await finder.argument(input)).sort((a, b) => byCodeUnit(a.name, b.name)));
  }
  return found.flat();
}

class Finder {
  readonly #exclude: string[];
  readonly #allowedRoot: string | undefined;
  readonly #ignored: InputReport['ignored'];
  /** Both are keyed by real path, so that a loop of symbolic links ends. */
  readonly #files = new Map<string, Found>();
  readonly #folders = new Set<string>();
  readonly #isIncluded: ReturnType<typeof includeTest>;
  #found: Found[] = [];

  constructor(exclude: string[], { root, include }: InputOptions, ignored: InputReport['ignored']) {
    this.#allowedRoot = root;
    this.#isIncluded = includeTest(include);
    this.#exclude = exclude;
    this.#ignored = ignored;
  }

  async argument(input: string): Promise<Found[]> {
    this.#found = [];
    const allowedRoot = this.#allowedRoot;
    if (allowedRoot !== undefined) await requireWithin(allowedRoot, input);
    else if (input === '-') {
      this.#add('-', { path: '-', name: 'stdin', within: '', named: true, included: false, size: null });
      return this.#found;
    }
    const isInHome = allowedRoot === undefined && /^~[\\/]/.test(input) && !existsSync(input);
    const typed = isInHome ? homedir() + input.slice(1) : input;
    const path = resolve(allowedRoot ?? '', typed);
    let stats: Stats;
    try {
      stats = await stat(input === '' ? '' : path);
    } catch (error) {
      // An address is not repeated, since it may hold a password.
      const [scheme] = /^[a-z][\w+:-]+:\/\//i.exec(input) ?? [];
      if (scheme)
        throw usageError(
          'input-not-found',
          `Stint does not read ${scheme} addresses.`,
          'Save it as a file, or give a postgres:// address.',
        );
      if (/[*?[{]/.test(typed)) return this.#glob(typed);
      const missing = codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
      throw usageError(
        'input-not-found',
        missing
          ? `There is no file or folder ${JSON.stringify(input)}.`
          : `Cannot read ${input}: ${messageOf(error)}.`,
        'Check the path. An input is a file, a folder, a quoted glob, or - for standard input.',
        error,
      );
    }
    if (stats.isDirectory()) {
      // Data is often kept out of git, so a folder that is merely named is read whatever .gitignore says.
      const gitignore = this.#isIncluded && new Gitignore(path, allowedRoot);
      await this.#visit(path, { root: path, gitignore, isInExport: inExportTest(path) });
    } else await this.#namedFile(path, stats);
    return this.#found;
  }

  async #namedFile(path: string, stats: Stats): Promise<void> {
    const key = await real(path);
    const file = { name: basename(path), within: basename(dirname(path)), named: true, included: false };
    if (this.#isExcluded(key)) this.#ignore(file.name, 'in the output folder');
    else if (stats.isFile()) this.#add(key, { ...file, path, size: stats.size });
    else if (this.#allowedRoot !== undefined) this.#ignore(file.name, 'not a regular file');
    else if (path === '/dev/stdin') this.#add('-', { ...file, path: '-', size: null });
    else if (stats.isFIFO()) this.#add(key, { ...file, path, size: null });
    else this.#ignore(file.name, 'a device or socket, not a file');
  }

  async #glob(pattern: string): Promise<Found[]> {
    const { glob } = await import('tinyglobby');
    const parts = withSlashes(pattern).split('/');
    const fixed = parts.findIndex((part) => /[*?[{]/.test(part));
    const root = resolve(this.#allowedRoot ?? '', fixed === 0 ? '.' : `${parts.slice(0, fixed).join('/')}/`);
    const rest = parts.slice(fixed).join('/');
    const matches = await glob(rest, {
      cwd: root,
      dot: true,
      onlyFiles: false,
      expandDirectories: false,
      followSymbolicLinks: this.#allowedRoot === undefined,
      ignore: ['**/.git/**', '**/node_modules/**'],
    });
    if (matches.length === 0) {
      throw usageError(
        'input-not-found',
        `No file matches ${JSON.stringify(pattern)}.`,
        'Check the pattern.',
      );
    }
    // Without `dot`, so that a wildcard does not ask for the files of a folder such as .ssh.
    const walk = {
      root,
      gitignore: new Gitignore(root, this.#allowedRoot),
      isInExport: inExportTest(root),
      matches: picomatch(rest),
    };
    for (const match of matches.sort(byCodeUnit)) {
      const path = resolve(root, match);
      let blocked = false;
      for (let up = dirname(path); up.length > root.length && !blocked; up = dirname(up)) {
        blocked = await this.#skipsFolder(up, walk);
      }
      if (!blocked) await this.#visit(path, walk);
    }
    return this.#found;
  }

  async #visit(path: string, walk: Walk): Promise<void> {
    const { root, gitignore, isInExport, matches } = walk;
    const name = nameOf(path, root);
    let children: string[];
    try {
      const stats = await stat(path);
      const key = await real(path);
      if (this.#allowedRoot !== undefined && !isWithin(this.#allowedRoot, key)) {
        this.#ignore(name, 'a link that leaves the root');
        return;
      }
      if (!stats.isDirectory()) {
        const within = basename(root);
        const included = this.#isIncluded?.(name, within) ?? matches?.(name) ?? false;
        if (this.#isExcluded(key)) this.#ignore(name, 'in the output folder');
        else if (!stats.isFile()) this.#ignore(name, 'not a regular file');
        else if (this.#isIncluded && !included && !isArchiveName(name)) this.#ignore(name, NOT_INCLUDED);
        else if (gitignore?.ignores(path, false)) this.#ignore(name, GITIGNORED);
        else
          this.#add(key, {
            path,
            name,
            within,
            named: false,
            included,
            inExport: isInExport(path),
            size: stats.size,
          });
        return;
      }
      if (this.#folders.has(key) || (await this.#skipsFolder(path, walk))) return;
      this.#folders.add(key);
      children = await readdir(path);
    } catch (error) {
      this.#ignore(name, codeOf(error) === 'ENOENT' ? 'a broken link' : `unreadable (${codeOf(error)})`);
      return;
    }
    for (const child of children.sort(byCodeUnit)) await this.#visit(join(path, child), walk);
  }

  /** Whether the folder is skipped. A skipped folder is reported once. */
  async #skipsFolder(folder: string, { root, gitignore }: Walk): Promise<boolean> {
    let reason = folder === root ? undefined : reasonToSkip(basename(dirname(folder)), basename(folder));
    if (this.#isExcluded(await real(folder))) reason = 'the output folder';
    else if (existsSync(join(folder, OUTPUT_MARKER))) reason = OUTPUT_FOLDER;
    else if (gitignore?.ignores(folder, true)) reason ??= GITIGNORED;
    if (reason === undefined) return false;
    const source = safePath(nameOf(folder, root));
    if (!this.#ignored.some((entry) => entry.source === source)) this.#ignore(source, reason);
    return true;
  }

  #add(key: string, file: Found): void {
    const earlier = this.#files.get(key);
    if (earlier === undefined) {
      this.#files.set(key, file);
      this.#found.push(file);
      return;
    }
    earlier.named ||= file.named;
    earlier.included ||= file.included;
    if (earlier.path !== file.path) this.#ignore(file.name, `the same file as ${safePath(earlier.name)}`);
  }

  #isExcluded(path: string): boolean {
    return this.#exclude.some((folder) => path === folder || path.startsWith(folder + sep));
  }

  #ignore(name: string, reason: string): void {
    this.#ignored.push({ source: safePath(name), reason });
  }
}

function nameOf(path: string, root: string): string {
  return withSlashes(relative(root, path)) || basename(path);
}

export function withSlashes(path: string): string {
  return path.split(sep).join('/');
}

function real(path: string): Promise<string> {
  return realpath(path).catch(() => resolve(path));
}
