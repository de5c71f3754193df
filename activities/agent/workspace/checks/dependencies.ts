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
import { editableIn, isTestFile } from './tests.js';

/** Where a command is looked at from. Only the baseline counts, so nothing that the agent does moves the answer. */
interface View {
  folders: Folders;
  files: Entries;
  folder: string;
  /** Scripts of package.json that are being followed, against cycles. */
  following: readonly string[];
}

const INTERPRETER = /^(node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|(ba|z|da)?sh|source|\.)$/;
const PACKAGE_MANAGER = /^(npm|npx|pnpm|yarn|bun)$/;
const WRAPPER = /^(\w+=.*|env|exec|time|timeout|cross-env|uv|poetry|run|if|then|else|do|!|\d+[smh]?)$/s;
/** Files that decide what a program does. They count even while absent, since to create one would change that. */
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
const REMEMBERED = 500;
const remembered = new Map<string, string[]>();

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
      ...(await namedAt(folders, commands, baseline)).filter((path) => !isTestFile(path) || ignored(path)),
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
  return (await withImports(folders, await namedAt(folders, commands, baseline), baseline)).map(escapeGlob);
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

async function namedAt(folders: Folders, commands: string[][], baseline: SnapshotId): Promise<string[]> {
  const key = JSON.stringify([folders.root, baseline, commands]);
  const paths = remembered.get(key) ?? [
    ...new Set(
      await namedBy(commands, {
        folders,
        files: await entriesOf(folders, baseline),
        folder: '',
        following: [],
      }),
    ),
  ];
  if (remembered.size >= REMEMBERED) remembered.clear();
  remembered.set(key, paths);
  return paths;
}

/** The words of each simple command. This is no shell parser: what it misses, `depends` can name. */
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

function pathIn({ folders, folder }: View, word: string): string {
  return relative(folders.root, resolve(folders.root, folder, word));
}

function optionIn(args: readonly string[], names: readonly string[]): string | undefined {
  const words = args.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  return words.find((_, index) => names.includes(words[index - 1] ?? ''));
}

async function namedBy(commands: readonly string[][], start: View): Promise<string[]> {
  const paths: string[] = [];
  let view = start;
  for (const words of commands) {
    const [program, ...args] = words.slice(
      Math.max(
        0,
        words.findIndex((word) => !WRAPPER.test(word)),
      ),
    );
    if (program === 'cd') view = { ...view, folder: pathIn(view, args[0] ?? '') };
    else if (program !== undefined) paths.push(...(await namedByProgram(program, args, view)));
  }
  return paths.filter((path) => !path.startsWith('../'));
}

async function namedByProgram(program: string, args: readonly string[], view: View): Promise<string[]> {
  const name = basename(program);
  const present = (words: readonly string[]): string[] =>
    words.map((word) => pathIn(view, word)).filter((path) => view.files.has(path));
  const inner = {
    ...view,
    folder: pathIn(view, optionIn(args, ['-C', '--prefix', '--dir', '--cwd', '--directory']) ?? ''),
  };
  const settings = valueAt(SETTINGS, optionIn(args, ['-m']) ?? name);
  const paths = [
    ...(program.includes('/') ? present([program]) : []),
    ...(Array.isArray(settings) ? settings.map((file: string) => pathIn(inner, file)) : []),
    ...(name === 'make' ? present([optionIn(args, ['-f', '--file']) ?? '']) : []),
  ];
  if (PACKAGE_MANAGER.test(name)) paths.push(...(await namedByPackage(args, inner)));
  if (name === 'npx') paths.push(...(await namedBy([args.filter((word) => !word.startsWith('-'))], view)));
  if (!INTERPRETER.test(name)) return paths;
  const inline = name.endsWith('sh') ? optionIn(args, ['-c', '-ec']) : undefined;
  if (inline !== undefined) return [...paths, ...(await namedBy(commandsIn(inline), view))];
  if (args.includes('--test')) return [...paths, ...present(args)];
  // Words after the script are its input, which is often the very work that is checked.
  const loaders = ['-r', '--require', '--import', '--loader'];
  const end = args.findIndex(
    (word, at) => !word.startsWith('-') && word !== 'run' && !loaders.includes(args[at - 1] ?? ''),
  );
  return [...paths, ...present(args.slice(0, end + 1))];
}

async function namedByPackage(args: readonly string[], view: View): Promise<string[]> {
  const manifest = pathIn(view, 'package.json');
  const entry = view.files.get(manifest);
  if (entry === undefined) return [];
  const paths = [manifest, join(dirname(manifest), 'node_modules/.bin')];
  const scripts = scriptsIn((await readBlob(view.folders, entry)).toString());
  const names = args
    .map((word) => (word === 't' ? 'test' : word))
    .flatMap((word) => [`pre${word}`, word, `post${word}`]);
  for (const name of names) {
    const script = valueAt(scripts, name);
    const key = `${manifest} ${name}`;
    if (typeof script !== 'string' || view.following.includes(key)) continue;
    const named = await namedBy(commandsIn(script), { ...view, following: [...view.following, key] });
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
