import { basename, dirname, join, relative, resolve } from 'node:path';
import { valueAt } from '../../../../core/agent/item-fields.js';
import type { Check } from '../../../../schema/agent/checks.js';
import { atAnyDepth, escapeGlob, matcher } from '../globs.js';
import { fillGlob, fillText } from '../item.js';
import { ignoredIn } from '../snapshots/coverage.js';
import { type Entries, readBlob } from '../snapshots/git.js';
import { entriesOf } from '../snapshots/snapshot.js';
import type { Folders, Policy, SnapshotId } from '../types.js';
import { withImports } from './imports.js';
import { memoize } from './memoize.js';
import { editableIn, isTestFile } from './tests.js';

/** The context in which a command is resolved. It holds the baseline's files, so the agent cannot affect the result. */
interface Scope {
  folders: Folders;
  files: Entries;
  folder: string;
  /** Scripts of package.json that are being resolved, to detect cycles. */
  following: readonly string[];
}

const INTERPRETER = /^(node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|(ba|z|da)?sh|source|\.)$/;
const PACKAGE_MANAGER = /^(npm|npx|pnpm|yarn|bun)$/;
const WRAPPER = /^(\w+=.*|env|exec|time|timeout|cross-env|uv|poetry|run|if|then|else|do|!|\d+[smh]?)$/s;
/** Configuration files. They are protected even if absent, since creating one changes the program's behaviour. */
const SETTINGS: Record<string, string[]> = {
  npm: ['.npmrc'],
  npx: ['.npmrc'],
  pnpm: ['.npmrc', '.pnpmfile.cjs'],
  yarn: ['.npmrc', '.yarnrc', '.yarnrc.yml'],
  bun: ['bunfig.toml'],
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', 'Justfile', '.justfile'],
  pytest: ['pytest.ini', 'conftest.py'],
};

/** The globs of the files that decide a check's verdict, other than the work that it judges. */
export async function dependenciesOf(
  folders: Folders,
  check: Check,
  { baseline, item }: Pick<Policy, 'baseline' | 'item'>,
): Promise<string[]> {
  const usual: string[] = [];
  if ('copied' in check && check.source !== undefined) usual.push(fillText(check.source, item));
  if ('run' in check) {
    const commands = commandsIn(check.run).map((words) => words.map((word) => fillText(word, item)));
    // Tests are protected as tests, which a person can allow to be changed.
    const ignored = await ignoredIn(folders);
    usual.push(
      ...(await filesUsedAt(folders, commands, baseline)).filter(
        (path) => !isTestFile(path) || ignored(path),
      ),
    );
  }
  const editable = editableIn([check], item).map(matcher);
  return [
    ...usual.filter((path) => !editable.some((matches) => matches(path))).map(escapeGlob),
    ...(check.depends ?? []).map((glob) => fillGlob(atAnyDepth(glob), item)),
  ];
}

/** The globs of the workspace's files that a shell command, or a program and its arguments, run or import. */
export async function scriptsOf(
  folders: Folders,
  command: string | string[],
  baseline: SnapshotId,
): Promise<string[]> {
  const commands = typeof command === 'string' ? commandsIn(command) : [command];
  return (await withImports(folders, await filesUsedAt(folders, commands, baseline), baseline)).map(
    escapeGlob,
  );
}

/** The globs of those of a check's own files that a snapshot holds. */
export async function dependenciesIn(
  folders: Folders,
  check: Check,
  baseline: SnapshotId,
): Promise<string[]> {
  const matchers = (await dependenciesOf(folders, check, { baseline })).map(matcher);
  if (matchers.length === 0) return [];
  const paths = [...(await entriesOf(folders, baseline)).keys()];
  return paths.filter((path) => matchers.some((matches) => matches(path))).map(escapeGlob);
}

const filesUsedAt = memoize(
  async (folders: Folders, commands: string[][], baseline: SnapshotId): Promise<string[]> => {
    const files = await entriesOf(folders, baseline);
    return [...new Set(await filesUsedBy(commands, { folders, files, folder: '', following: [] }))];
  },
);

/**
 * The words of each simple command. What it misses, a check can list in `depends`. shell-quote is not used, since it
 * joins two lines into one command, and splits `{{ item.id }}` into three words.
 */
function commandsIn(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of script.matchAll(
    /(?:\{\{.*?\}\}|"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()"'\\])+|[;&|()\n]/gs,
  )) {
    if (/^[;&|()\n]$/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/gs, '$1$2$3'));
  }
  return commands;
}

function pathIn({ folders, folder }: Scope, word: string): string {
  return relative(folders.root, resolve(folders.root, folder, word));
}

function optionIn(args: readonly string[], names: readonly string[]): string | undefined {
  const words = args.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  return words.find((_, index) => names.includes(words[index - 1] ?? ''));
}

async function filesUsedBy(commands: readonly string[][], start: Scope): Promise<string[]> {
  const paths: string[] = [];
  let scope = start;
  for (const words of commands) {
    const [program, ...args] = words.slice(
      Math.max(
        0,
        words.findIndex((word) => !WRAPPER.test(word)),
      ),
    );
    if (program === 'cd') scope = { ...scope, folder: pathIn(scope, args[0] ?? '') };
    else if (program !== undefined) paths.push(...(await filesUsedByProgram(program, args, scope)));
  }
  return paths.filter((path) => !path.startsWith('../'));
}

async function filesUsedByProgram(program: string, args: readonly string[], scope: Scope): Promise<string[]> {
  const name = basename(program);
  const present = (words: readonly string[]): string[] =>
    words.map((word) => pathIn(scope, word)).filter((path) => scope.files.has(path));
  const inner = {
    ...scope,
    folder: pathIn(scope, optionIn(args, ['-C', '--prefix', '--dir', '--cwd', '--directory']) ?? ''),
  };
  const settings = valueAt(SETTINGS, optionIn(args, ['-m']) ?? name);
  const paths = [
    ...(program.includes('/') ? present([program]) : []),
    ...(Array.isArray(settings) ? settings.map((file: string) => pathIn(inner, file)) : []),
    ...(name === 'make' ? present([optionIn(args, ['-f', '--file']) ?? '']) : []),
  ];
  if (PACKAGE_MANAGER.test(name)) paths.push(...(await filesUsedByScripts(args, inner)));
  if (name === 'npx')
    paths.push(...(await filesUsedBy([args.filter((word) => !word.startsWith('-'))], scope)));
  if (!INTERPRETER.test(name)) return paths;
  const inline = name.endsWith('sh') ? optionIn(args, ['-c', '-ec']) : undefined;
  if (inline !== undefined) return [...paths, ...(await filesUsedBy(commandsIn(inline), scope))];
  if (args.includes('--test')) return [...paths, ...present(args)];
  // Words after the script are its input, which is often the very work that is checked.
  const loaders = ['-r', '--require', '--import', '--loader'];
  const end = args.findIndex(
    (word, at) => !word.startsWith('-') && word !== 'run' && !loaders.includes(args[at - 1] ?? ''),
  );
  return [...paths, ...present(args.slice(0, end + 1))];
}

async function filesUsedByScripts(args: readonly string[], scope: Scope): Promise<string[]> {
  const manifest = pathIn(scope, 'package.json');
  const entry = scope.files.get(manifest);
  if (entry === undefined) return [];
  const paths = [manifest, join(dirname(manifest), 'node_modules/.bin')];
  const scripts = scriptsIn((await readBlob(scope.folders, entry)).toString());
  const names = args
    .map((word) => (word === 't' ? 'test' : word))
    .flatMap((word) => [`pre${word}`, word, `post${word}`]);
  for (const name of names) {
    const script = valueAt(scripts, name);
    const key = `${manifest} ${name}`;
    if (typeof script !== 'string' || scope.following.includes(key)) continue;
    const named = await filesUsedBy(commandsIn(script), { ...scope, following: [...scope.following, key] });
    paths.push(...named);
  }
  return paths;
}

function scriptsIn(manifest: string): unknown {
  try {
    return valueAt(JSON.parse(manifest), 'scripts');
  } catch {
    return undefined;
  }
}
