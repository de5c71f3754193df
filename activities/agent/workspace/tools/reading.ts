import { createReadStream, type Stats } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { counted } from '../../../../core/text/counts.js';
import { readAt, withFile } from '../../../disk/io.js';
import { atAnyDepth, matcher } from '../globs.js';
import { Refusal } from '../output/outcome.js';
import { Matches, PAGE_CHARACTERS, Page } from '../output/pages.js';
import { lstatOrNull, tryLocate, type WorkspacePath } from '../paths.js';
import { secretMatcher } from '../secrets/files.js';
import { ignoredIn, originalsOf } from '../snapshots/coverage.js';
import { entriesIn, isAlwaysIgnored, walk } from '../walk.js';
import type { Input } from './definitions.js';
import { placeIn, type Source } from './sources.js';

/** A file up to this size is read to its end, to count its lines. */
const COUNTED_BYTES = 8 * 2 ** 20;
const LONGEST_LINE = 16 * 2 ** 20;
const SEARCH_MS = 30_000;

function existing(place: WorkspacePath): Stats {
  const found = lstatOrNull(place.absolute);
  if (found === null) throw new Refusal('not-found', `${place.asked} does not exist.`);
  return found;
}

/** Also keeps the tools from opening a pipe or a device, which could block for ever. */
export function existingFile(place: WorkspacePath): Stats {
  const found = existing(place);
  if (found.isFile()) return found;
  throw new Refusal(
    'not-a-file',
    `${place.asked || '.'} is ${found.isDirectory() ? 'a folder' : 'not a regular file'}.`,
  );
}

async function isBinary(path: string): Promise<boolean> {
  return (await withFile(path, 'r', (file) => readAt(file, 0, 8000))).includes(0);
}

/** A file's lines, a batch at a time, in bounded memory. */
async function* batchesOf(path: string, signal?: AbortSignal): AsyncGenerator<string[]> {
  let open = '';
  for await (const chunk of createReadStream(path, { encoding: 'utf8', highWaterMark: 2 ** 18 })) {
    signal?.throwIfAborted();
    const lines = (chunk as string).split('\n');
    lines[0] = open.length < LONGEST_LINE ? open + lines[0] : open;
    open = lines.pop() ?? '';
    yield lines.map((line) => (line.endsWith('\r') ? line.slice(0, -1) : line));
  }
  if (open !== '') yield [open];
}

export async function read(
  source: Source,
  { path, ...range }: Input<'read'>,
  signal?: AbortSignal,
): Promise<string> {
  const place = placeIn(source, path);
  const { size } = existingFile(place);
  if (await isBinary(place.absolute))
    throw new Refusal('binary', `${path} is not UTF-8 text (${counted(size, 'byte')}).`);
  const page = new Page(range);
  for await (const lines of batchesOf(place.absolute, signal)) {
    for (const line of lines) page.add(line);
    if (page.full && size > COUNTED_BYTES) return page.text(counted(size, 'byte'));
  }
  return page.text();
}

/** What snapshots ignore is left out, unless the search starts inside it or the agent wrote it. */
async function filesBelow(
  folders: Source,
  { path }: WorkspacePath,
  glob: string | undefined,
): Promise<string[]> {
  const matches = glob === undefined ? () => true : matcher(atAnyDepth(glob));
  if (folders.library !== undefined) {
    const { isHidden } = folders.library;
    const { files } = await walk('/', path, (each) => isHidden(resolve('/', each)));
    return files
      .filter((each) => matches(each.slice(path.length + 1)) || basename(each) === glob)
      .map((each) => `/${each}`);
  }
  const ignored = await ignoredIn(folders);
  const prefix = path === '' ? '' : `${path}/`;
  const inside = prefix !== '' && ignored(prefix);
  const { files } = await walk(
    folders.root,
    path,
    inside ? (each) => isAlwaysIgnored(each.slice(prefix.length)) : ignored,
  );
  const written = [...(await originalsOf(folders))].flatMap(([each, original]) =>
    original === null &&
    each.startsWith(prefix) &&
    tryLocate(folders.root, each)?.path === each &&
    lstatOrNull(join(folders.root, each))
      ? [each]
      : [],
  );
  return [...new Set([...files, ...written])].filter(
    (each) => matches(each) || matches(each.slice(prefix.length)) || basename(each) === glob,
  );
}

export async function list(folders: Source, { path = '.', glob }: Input<'list'>): Promise<string> {
  const place = placeIn(folders, path);
  if (!existing(place).isDirectory()) throw new Refusal('not-a-folder', `${path} is a file.`);
  const names =
    glob === undefined
      ? (await entriesIn(place.absolute)).map(({ name }) => join(folders.library?.path ?? place.path, name))
      : await filesBelow(folders, place, glob);
  const rows: string[] = [];
  let room = PAGE_CHARACTERS;
  for (const name of names) {
    const found = lstatOrNull(resolve(folders.root, name));
    const row = found?.isDirectory()
      ? `${name}/`
      : `${name}\t${found?.isSymbolicLink() ? 'link' : counted(found?.size ?? 0, 'byte')}`;
    room -= row.length + 1;
    if (room < 0)
      return [...rows, `[${names.length - rows.length} more; narrow it with path or glob]`].join('\n');
    rows.push(row);
  }
  return rows.join('\n') || '[nothing]';
}

export async function search(
  folders: Source,
  { pattern, path = '.', glob, context }: Input<'search'>,
  signal?: AbortSignal,
): Promise<string> {
  const matches = new Matches(pattern, context);
  const place = placeIn(folders, path);
  const files = existing(place).isDirectory()
    ? await filesBelow(folders, place, glob)
    : [folders.library?.path ?? place.path];
  const deadline = Date.now() + SEARCH_MS;
  const isSecret = await secretMatcher(folders);
  for (const file of files.filter((each) => !isSecret({ path: each.replace(/^\//, ''), asked: '' }))) {
    const absolute = resolve(folders.root, file);
    if (!lstatOrNull(absolute)?.isFile() || (await isBinary(absolute).catch(() => true))) continue;
    let first = 1;
    for await (const lines of batchesOf(absolute, signal)) {
      matches.add(`${file}:`, first, lines);
      first += lines.length;
      if (Date.now() > deadline)
        return `${matches.text()}\n[out of time in ${file}; narrow it with path or glob]`;
    }
  }
  return matches.text();
}
