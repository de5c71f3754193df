/** The agent could change a program that runs outside the sandbox through any file that it imports. */

import { existsSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { escapeGlob, matcher } from '../globs.js';
import { readBlob } from '../snapshots/git.js';
import { entriesOf } from '../snapshots/snapshot.js';
import type { Folders, SnapshotId } from '../types.js';
import { memoize } from './memoize.js';

const JS_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'`](\.{1,2}\/[^"'`]*)["'`]/g;
const JS_ENDINGS = ['', '.js', '.mjs', '.cjs', '.ts', '.json', '/index.js', '/index.ts'];
const PYTHON_IMPORT = /^\s*(?:from (\.*)([\w.]*) )?import \(?([\w., ]+)/gm;
const SHELL_SCRIPT = /[\w./-]+\.(?:sh|bash|[cm]?js|py)\b/g;

/** The scripts, and each file of the snapshot that they import by a literal path, however indirectly. */
export const withImports = memoize(
  async (folders: Folders, scripts: string[], snapshot: SnapshotId): Promise<string[]> => {
    if (scripts.length === 0) return [];
    const files = await entriesOf(folders, snapshot);
    const found = new Set(scripts);
    for (const path of found) {
      const entry = files.get(path);
      if (entry === undefined || extname(path) === '.json') continue;
      const text = (await readBlob(folders, entry)).toString();
      for (const imported of candidatesIn(path, text)) if (files.has(imported)) found.add(imported);
    }
    return [...found];
  },
);

function candidatesIn(path: string, text: string): string[] {
  const folder = dirname(path);
  if (/\.[cm]?[jt]s$/.test(path)) {
    return [...text.matchAll(JS_IMPORT)].flatMap(([, name = '']) =>
      [...JS_ENDINGS.map((ending) => name + ending), name.replace(/js$/, 'ts')].map((each) =>
        join(folder, each),
      ),
    );
  }
  const anywhere = (name: string): string[] => [join(folder, name), join('.', name)];
  if (extname(path) !== '.py') return (text.match(SHELL_SCRIPT) ?? []).flatMap(anywhere);
  return [...text.matchAll(PYTHON_IMPORT)].flatMap(([, dots = '', from = '', names = '']) =>
    names.split(',').flatMap((name) => {
      const parts = `${from}.${name.trim().split(' ')[0]}`.split('.').filter(Boolean);
      const modules = parts.map(
        (_, at) => '../'.repeat(Math.max(0, dots.length - 1)) + parts.slice(0, at + 1).join('/'),
      );
      return modules.flatMap((module) => [`${module}.py`, `${module}/__init__.py`]).flatMap(anywhere);
    }),
  );
}

/** Python and Node look for any module beside a script first, so a new one there would run in place of a library. */
export async function modulesBeside(
  folders: Folders,
  scriptGlobs: string[],
  snapshot: SnapshotId,
): Promise<{ glob: string; except: string[] }[]> {
  const globs = scriptGlobs.flatMap((script) => {
    if (script.endsWith('.py')) return [join(dirname(script), '{*.py,*.pyc,*.so,*/__init__.py}')];
    const names = /\.[cm]?[jt]s$/.test(script) ? script.split('/') : [];
    return names.map((_, depth) => join(...names.slice(0, depth), 'node_modules'));
  });
  const absent = globs.filter(
    (glob) => !glob.endsWith('node_modules') || !existsSync(join(folders.root, glob)),
  );
  const paths = absent.length === 0 ? [] : [...(await entriesOf(folders, snapshot)).keys()];
  return [...new Set(absent)].map((glob) => ({ glob, except: paths.filter(matcher(glob)).map(escapeGlob) }));
}
