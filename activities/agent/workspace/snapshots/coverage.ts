import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decodeText } from '../../../../core/text/decode.js';
import { loadState, saveState } from '../atomic.js';
import { lstatOrNull } from '../paths.js';
import type { Folders } from '../types.js';
import { ALWAYS_IGNORED, walk } from '../walk.js';
import type { Entry } from './git.js';
import { store } from './store.js';

/** Ignored files that snapshots include anyway, each with its content when it was first included (null if absent). */
type Originals = Map<string, Entry | null>;

const SWAP_FILES = ['.*.sw[a-p]', '.#*'];
let compiled: { key: string; rules: Ignore } | undefined;

export function compileRules(lines: readonly string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);
}

/**
 * Whether snapshots leave a path out. The rules are fixed at their first use: were they read afresh, an
 * agent could hide its work by editing .gitignore, and a restore could delete what was ignored before.
 */
export async function ignoredIn(folders: Folders): Promise<(path: string) => boolean> {
  let lines = await loadState<string[]>(folders.state, 'ignored.json');
  if (lines === null) {
    lines = await collectRules(folders);
    await saveState(folders.state, 'ignored.json', lines);
  }
  const key = [folders.state, ...lines].join('\n');
  if (compiled?.key !== key) compiled = { key, rules: compileRules(lines) };
  const { rules } = compiled;
  return (path) => rules.ignores(path);
}

async function collectRules({ root, snapshots }: Folders): Promise<string[]> {
  const own = snapshots?.ignore ?? [];
  const lines = [...ALWAYS_IGNORED, ...SWAP_FILES, ...linesIn(root, '')];
  const rules = compileRules([...lines, ...own]);
  await walk(root, '', (path) => {
    if (!path.endsWith('/') || rules.ignores(path)) return true;
    const nested = linesIn(root, path);
    lines.push(...nested);
    if (nested.length > 0) rules.add([...nested, ...own]);
    return false;
  });
  return [...lines, ...own];
}

/** A folder's .gitignore, rewritten to hold from the root. */
function linesIn(root: string, folder: string): string[] {
  const file = join(root, folder, '.gitignore');
  if (!lstatOrNull(file)?.isFile()) return [];
  const prefix = `/${folder.replace(/[\\*?[\]]/g, '\\$&')}`;
  return decodeText(readFileSync(file))
    .split(/\r?\n/)
    .filter((line) => line.trim() !== '' && !line.startsWith('#'))
    .map((line) => {
      if (folder === '') return line;
      const pattern = line.replace(/^!/, '');
      const anchored = pattern.trimEnd().slice(0, -1).includes('/');
      return `${line === pattern ? '' : '!'}${prefix}${anchored ? pattern.replace(/^\//, '') : `**/${pattern}`}`;
    });
}

export async function originalsOf({ state }: Folders): Promise<Originals> {
  return new Map(await loadState<[string, Entry | null][]>(state, 'originals.json'));
}

/** Adds ignored paths to snapshots. Call before they change, since earlier snapshots get their current content. */
export async function cover(folders: Folders, paths: readonly string[]): Promise<void> {
  const ignored = await ignoredIn(folders);
  const originals = await originalsOf(folders);
  const fresh = paths.filter((path) => ignored(path) && !originals.has(path));
  if (fresh.length === 0) return;
  const entries = await store(folders, fresh, 'seen-originals.json');
  for (const path of fresh) originals.set(path, entries.get(path) ?? null);
  await saveState(folders.state, 'originals.json', [...originals]);
}
