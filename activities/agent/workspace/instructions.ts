/** What a project already says to agents: AGENTS.md and CLAUDE.md, the files that they import, and skills. */

import { readFile, realpath } from 'node:fs/promises';
import { basename, dirname, join, normalize, relative } from 'node:path';
import { parseDocument } from 'yaml';
import { clip } from '../../../core/text/clip.js';
import { decodeText } from '../../../core/text/decode.js';
import { oneLine } from '../../../core/text/markdown.js';
import type { ContextFile, Skill } from '../../../schema/agent/turn.js';
import { memoize } from './checks/memoize.js';
import { lstatOrNull, tryLocate } from './paths.js';
import { secretMatcher } from './secrets/files.js';
import { redact } from './secrets/redact.js';
import { ignoredIn } from './snapshots/coverage.js';
import { readBlob } from './snapshots/git.js';
import { entriesOf } from './snapshots/snapshot.js';
import type { Folders, SnapshotId, Workspace } from './types.js';
import { filesMatching } from './walk.js';

export const INSTRUCTION_FILES = ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
export const SKILL_FOLDERS = ['.claude/skills', '.agents/skills'];
const IMPORT_DEPTH = 5;
const CODE = /^(```|~~~)[\s\S]*?^\1|`[^`\n]*`/gm;
const IMPORT = /(?<=^|\s)@((?:\\ |\S)+)/g;
const DESCRIPTION_CHARACTERS = 400;

export async function readText(workspace: Workspace, path: string): Promise<string | null> {
  const place = tryLocate(workspace.root, path);
  if (!place || !lstatOrNull(place.absolute)?.isFile() || (await secretMatcher(workspace))(place))
    return null;
  return redact(workspace, decodeText(await readFile(place.absolute)));
}

/**
 * As the file was before the work, so that the agent cannot write instructions for itself. It cannot change the root's
 * own files, and no snapshot holds an ignored one.
 */
async function readOriginal(workspace: Workspace, origin: SnapshotId, path: string): Promise<string | null> {
  const text = await readText(workspace, path);
  if (text === null || INSTRUCTION_FILES.includes(path)) return text;
  const real = relative(await realpath(workspace.root), await realpath(join(workspace.root, path)));
  const entry = (await entriesOf(workspace, origin)).get(real);
  if (entry === undefined) return (await ignoredIn(workspace))(real) ? text : null;
  return redact(workspace, decodeText(await readBlob(workspace, entry)));
}

/** One folder's instructions, each followed by its imports. A file that is a copy of another, or a link, is left out. */
export async function instructionsIn(
  workspace: Workspace,
  origin: SnapshotId,
  folder: string,
): Promise<ContextFile[]> {
  const files: ContextFile[] = [];
  async function load(path: string, depth: number): Promise<void> {
    const text = await readOriginal(workspace, origin, path);
    if (text === null || text.includes('\0') || files.some((file) => file.text.trim() === text.trim()))
      return;
    files.push({ path, text });
    if (depth === IMPORT_DEPTH) return;
    for (const [, name = ''] of text.replace(CODE, '').matchAll(IMPORT))
      await load(join(dirname(path), name.replaceAll('\\ ', ' ').replace(/[.,;:!?)]+$/, '')), depth + 1);
  }
  for (const name of INSTRUCTION_FILES) await load(join(folder, name), 0);
  return files;
}

/** Where the workspace is one folder of a repository, those of the folders above it, the outermost first. */
export async function outerInstructions(workspace: Workspace): Promise<ContextFile[]> {
  const { root } = workspace;
  const paths: string[] = [];
  for (let folder = root; lstatOrNull(join(folder, '.git')) === null; ) {
    if (folder === dirname(folder)) return [];
    folder = dirname(folder);
    paths.unshift(...INSTRUCTION_FILES.map((name) => join(folder, name)));
  }
  const files: ContextFile[] = [];
  for (const path of paths.filter((each) => lstatOrNull(each)?.isFile()))
    files.push({
      path: relative(root, path),
      text: await redact(workspace, decodeText(await readFile(path))),
    });
  return files;
}

const namedFilesAt = memoize(
  async (folders: Folders, snapshot: SnapshotId): Promise<string[]> =>
    [...(await entriesOf(folders, snapshot)).keys()].filter((path) =>
      /(^|\/)(AGENTS|CLAUDE|SKILL)\.md$/.test(path),
    ),
);

/** The instructions of the folders below the root that any of `paths` lies in, the outermost first. */
export async function nestedInstructions(
  workspace: Workspace,
  origin: SnapshotId,
  paths: string[],
): Promise<ContextFile[]> {
  const folders = (await namedFilesAt(workspace, origin))
    .filter((path) => !INSTRUCTION_FILES.includes(path) && basename(path) !== 'SKILL.md')
    .map((path) => dirname(path))
    .filter((folder) => paths.some((path) => `${normalize(path)}/`.startsWith(`${folder}/`)));
  const files: ContextFile[] = [];
  for (const folder of [...new Set(folders)].sort())
    files.push(...(await instructionsIn(workspace, origin, folder)));
  return files;
}

/** The usual folders are searched too, since git often ignores them. */
export async function skillsIn(workspace: Workspace, origin: SnapshotId): Promise<Skill[]> {
  const usual = await Promise.all(
    SKILL_FOLDERS.map((folder) => filesMatching(workspace.root, `${folder}/*/SKILL.md`)),
  );
  const known = (await namedFilesAt(workspace, origin)).filter((path) => basename(path) === 'SKILL.md');
  const skills: Skill[] = [];
  for (const path of [...new Set([...usual.flat(), ...known])].sort()) {
    const text = await readText(workspace, path);
    if (text === null) continue;
    // `parseDocument` keeps what it can of front matter that is not quite YAML, such as a colon in a description.
    const front = parseDocument(/^---\r?\n([\s\S]*?)^---/m.exec(text)?.[1] ?? '');
    const field = (key: string): string | undefined =>
      typeof front.get(key) === 'string'
        ? String(front.get(key))
        : new RegExp(`^${key}: *(.+)`, 'm').exec(text)?.[1];
    const name = oneLine(field('name') ?? basename(dirname(path)));
    if (front.get('disable-model-invocation') === true || skills.some((skill) => skill.name === name))
      continue;
    skills.push({
      name,
      path,
      description: clip(oneLine(field('description') ?? ''), DESCRIPTION_CHARACTERS),
    });
  }
  return skills;
}
