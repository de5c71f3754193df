import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable, type Writable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { messageOf, serviceError, usageError } from '../../../../core/errors.js';
import { createFile } from '../atomic.js';
import { trustedPath } from '../paths.js';
import type { Folders, SnapshotId } from '../types.js';

/** A file as git knows it: its mode, a space, and the id of its bytes. */
export type Entry = string;
export type Entries = Map<string, Entry>;

export const MODE = { file: '100644', program: '100755', link: '120000' };
export const INSTALL_GIT = 'Install git: agent jobs keep their snapshots with it.';

/** Snapshots have no refs, and `preciousObjects` makes git refuse to prune them all the same. */
const CONFIG = `[core]
repositoryformatversion = 1
bare = true
fsync = committed
quotePath = false
protectNTFS = false
protectHFS = false
[extensions]
preciousObjects = true
[gc]
auto = 0
`;

interface Run {
  input?: Iterable<string | Buffer> | AsyncIterable<string | Buffer>;
  /** Takes the output, which is then not returned. */
  output?: Writable;
  index?: string;
}

async function repositoryOf(state: string): Promise<string> {
  const repository = join(state, 'snapshots.git');
  if (existsSync(repository)) return repository;
  const draft = `${repository}.${randomBytes(8).toString('hex')}.tmp`;
  for (const folder of ['objects', 'refs']) await mkdir(join(draft, folder), { recursive: true });
  await createFile(join(draft, 'config'), CONFIG);
  await createFile(join(draft, 'HEAD'), 'ref: refs/heads/main\n');
  await rename(draft, repository).catch(async (error: unknown) => {
    await rm(draft, { recursive: true });
    if (!existsSync(repository)) throw error;
  });
  return repository;
}

/**
 * Runs a git plumbing command in the job's snapshot repository. Git is never shown a work tree or the user's
 * configuration, so no attribute, filter or hook applies. No command takes a shared lock, so a kill leaves none behind.
 */
export async function git({ root, state }: Folders, args: string[], run: Run = {}): Promise<Buffer> {
  const repository = await repositoryOf(state);
  const env = {
    PATH: trustedPath(process.env.PATH, root),
    HOME: repository,
    LC_ALL: 'C',
    GIT_DIR: repository,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_INDEX_FILE: run.index,
  };
  const child = spawn('git', args, { cwd: repository, env });
  const ended = new Promise((resolve, reject) => child.on('error', reject).on('close', resolve));
  const [code, stderr, output, fed] = await Promise.allSettled([
    ended,
    text(child.stderr),
    run.output ? pipeline(child.stdout, run.output) : buffer(child.stdout),
    run.input
      ? pipeline(Readable.from(run.input, { objectMode: false }), child.stdin)
      : child.stdin.destroy(),
  ]);
  if (code.status === 'rejected') {
    throw serviceError(
      'git-missing',
      `git could not be run (${messageOf(code.reason)}).`,
      INSTALL_GIT,
      code.reason,
    );
  }
  if (output.status === 'rejected') throw output.reason;
  if (code.value === 0 && fed.status === 'fulfilled') return output.value ?? Buffer.alloc(0);
  const message = stderr.status === 'fulfilled' ? stderr.value.trim() : '';
  // A full disk is temporary, unlike git's other failures, so it is thrown as ENOSPC and gets retried.
  if (/No space left on device|Disk quota exceeded/.test(message))
    throw Object.assign(new Error(`git ${args[0]} ran out of disk space in ${repository}`), {
      code: 'ENOSPC',
    });
  throw serviceError(
    'snapshot-failed',
    `git ${args[0]} failed in ${repository}: ${message || (fed.status === 'rejected' ? messageOf(fed.reason) : 'it was killed')}`,
    "Check that the disk has room and that the job's state folder is intact.",
  );
}

export async function writeTree(folders: Folders, entries: Entries): Promise<SnapshotId> {
  const index = join(folders.state, `index.${randomBytes(8).toString('hex')}.tmp`);
  const rows = [...entries].map(([path, entry]) => `${entry}\t${path}\0`).join('');
  try {
    await git(folders, ['update-index', '-z', '--index-info'], { input: [rows], index });
    return (await git(folders, ['write-tree'], { index })).toString().trim();
  } finally {
    await rm(index, { force: true });
  }
}

export async function readTree(folders: Folders, id: SnapshotId): Promise<Entries> {
  if (!/^[\da-f]{40}$/.test(id)) {
    throw usageError(
      'snapshot-unknown',
      `"${id}" is not the id of a snapshot.`,
      'Name a snapshot of this job.',
    );
  }
  const rows = (await git(folders, ['ls-tree', '-r', '-z', id])).toString().split('\0').slice(0, -1);
  return new Map(
    rows.map((row) => {
      const tab = row.indexOf('\t');
      return [row.slice(tab + 1), row.slice(0, tab).replace(/ \w+ /, ' ')];
    }),
  );
}

export function modeOf(entry: Entry): string {
  return entry.slice(0, 6);
}

export function blobOf(entry: Entry): string {
  return entry.slice(7);
}

export function readBlob(folders: Folders, entry: Entry, output?: Writable): Promise<Buffer> {
  return git(folders, ['cat-file', 'blob', blobOf(entry)], output ? { output } : {});
}
