import { existsSync, type Stats } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { isWithin } from '../../core/environment/paths.js';
import { codeOf, messageOf, usageError } from '../../core/errors.js';
import type { InputOptions, InputReport } from '../types.js';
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
  /** Null for a pipe. */
  size: number | null;
}

/** Expands folders and globs: arguments in order, each sorted by path, every file once. */
export async function findFiles(
  inputs: string[],
  { exclude = [], root }: InputOptions,
  ignored: InputReport['ignored'],
): Promise<Found[]> {
  const finder = new Finder(await Promise.all(exclude.map(real)), root, ignored);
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
  #found: Found[] = [];

  constructor(exclude: string[], allowedRoot: string | undefined, ignored: InputReport['ignored']) {
    this.#allowedRoot = allowedRoot;
    this.#exclude = exclude;
    this.#ignored = ignored;
  }

  async argument(input: string): Promise<Found[]> {
    this.#found = [];
    const allowedRoot = this.#allowedRoot;
    if (allowedRoot !== undefined) await requireWithin(allowedRoot, input);
    else if (input === '-') {
      this.#add('-', { path: '-', name: 'stdin', within: '', named: true, size: null });
      return this.#found;
    }
    const isInHome = allowedRoot === undefined && /^~[\\/]/.test(input) && !existsSync(input);
    const typed = isInHome ? homedir() + input.slice(1) : input;
    const path = resolve(allowedRoot ?? '', typed);
    let stats: Stats;
    try {
      stats = await stat(input === '' ? '' : path);
    } catch (error) {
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
    if (stats.isDirectory()) await this.#visit(path, path);
    else await this.#namedFile(path, stats);
    return this.#found;
  }

  async #namedFile(path: string, stats: Stats): Promise<void> {
    const key = await real(path);
    const file = { name: basename(path), within: basename(dirname(path)), named: true };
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
    const matches = await glob(parts.slice(fixed).join('/'), {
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
    for (const match of matches.sort(byCodeUnit)) {
      const path = resolve(root, match);
      let blocked = false;
      for (let up = dirname(path); up.length > root.length && !blocked; up = dirname(up)) {
        blocked = await this.#skipsFolder(up, root);
      }
      if (!blocked) await this.#visit(path, root);
    }
    return this.#found;
  }

  async #visit(path: string, root: string): Promise<void> {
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
        if (this.#isExcluded(key)) this.#ignore(name, 'in the output folder');
        else if (!stats.isFile()) this.#ignore(name, 'not a regular file');
        else this.#add(key, { path, name, within: basename(root), named: false, size: stats.size });
        return;
      }
      if (this.#folders.has(key) || (await this.#skipsFolder(path, root))) return;
      this.#folders.add(key);
      children = await readdir(path);
    } catch (error) {
      this.#ignore(name, codeOf(error) === 'ENOENT' ? 'a broken link' : `unreadable (${codeOf(error)})`);
      return;
    }
    for (const child of children.sort(byCodeUnit)) await this.#visit(join(path, child), root);
  }

  /** Whether the folder is skipped. A skipped folder is reported once. */
  async #skipsFolder(folder: string, root: string): Promise<boolean> {
    let reason = folder === root ? undefined : reasonToSkip(basename(dirname(folder)), basename(folder));
    if (this.#isExcluded(await real(folder))) reason = 'the output folder';
    else if (existsSync(join(folder, OUTPUT_MARKER))) reason = OUTPUT_FOLDER;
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
