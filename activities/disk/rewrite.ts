/**
 * A rewrite makes a new generation of the files: commit the intent, write temporary files, fsync, rename,
 * fsync the folder, commit. The intent lists the hash of each file that may be replaced, so after a crash a
 * file that matches either generation is rolled forward, and one that matches neither halts the job.
 */
import { copyFile, mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import {
  FOUND_FOLDER,
  PRIVATE_FOLDER,
  STEPS_FOLDER,
  SUMMARIES_FOLDER,
} from '../../core/jobs/folder-marker.js';
import { applyCorrections } from '../../db/batch/corrections.js';
import {
  advanceCursors,
  type Cursors,
  completeGeneration,
  type FileCursor,
  insertGeneration,
  readCursors,
} from '../../db/batch/generations.js';
import { isDone, latestRevision, recount } from '../../db/batch/passes.js';
import { sourcesOf } from '../../db/batch/records.js';
import { foldRetry } from '../../db/batch/retries.js';
import { lockJob, updateJob } from '../../db/jobs/jobs.js';
import type { Cause } from '../../db/tables/folder.js';
import type { Discrepancy } from '../../schema/jobs/status.js';
import type { JobEpoch } from '../../schema/temporal/batch.js';
import { checkpoint, record } from '../checkpoint/checkpoint.js';
import type { Services } from '../services.js';
import { type Folder, withFolder } from './folder.js';
import { FORMAT } from './format.js';
import { fingerprint, sizeOf, sync, syncAbove, withFile, writeAt } from './io.js';
import { fileNames, stepFileNames } from './names.js';
import { advance, joinLines, Pages } from './pages.js';
import { writeProgress } from './progress.js';
import { Publisher } from './publisher.js';

/** Rolls an unfinished rewrite forward, or makes the one that the ledger calls for. */
export async function rewrite(services: Services, order: JobEpoch): Promise<void> {
  await withFolder(services, order, async (folder) => {
    const { db } = folder.ledger;
    const generation = (await readCursors(db, order.jobId))?.generation;
    if (folder.job.rebuild !== null) return rewriteFor(folder, folder.job.rebuild);
    if (generation === undefined) return rewriteFor(folder, 'first');
    if (generation.replaces !== null) return rollForward(folder);
    const revision = await latestRevision(db, order.jobId);
    return rewriteFor(folder, revision.id === generation.revisionId ? 'retry' : 'revision');
  });
}

export async function rewriteFor(folder: Folder, cause: Cause): Promise<void> {
  const { ledger, job } = folder;
  const old = await readCursors(ledger.db, job.id);
  const revision = await latestRevision(ledger.db, job.id);
  const names =
    revision.plan === null
      ? fileNames(
          await sourcesOf(ledger.db, revision.records.id),
          revision.groupBy !== null,
          old?.files.map(({ path }) => path),
        )
      : stepFileNames(revision.plan);
  const oldPaths = [
    ...(old?.files.map((file) => file.path) ?? []),
    ...Object.keys(old?.generation.replaces ?? {}),
  ];

  let replaces: Record<string, string> = {};
  if (cause === 'repair') {
    replaces = await keepCopies(folder, [...oldPaths, ...names.map((name) => name.path)]);
  } else if (cause !== 'first' && cause !== 'restore') {
    // With nothing left to publish, no zombie can change a file. The hashes are taken before the checkpoint,
    // so an edit is caught by one or the other.
    await (await Publisher.open(folder))?.catchUp();
    replaces = await fingerprints(folder, oldPaths);
    if (!(await checkpoint(ledger, job.id, 'rewrite'))?.ok) return;
  }

  const intended = await ledger.transaction(async (tx) => {
    if ((await lockJob(tx, job.id)).epoch !== job.epoch) return false;
    await folder.checkLease(tx);
    if (revision.retry !== undefined && isDone(revision.retry)) await foldRetry(tx, revision);
    if (cause === 'repair') {
      await applyCorrections(tx, revision);
      for (const pass of revision.passes) await recount(tx, pass.id);
    }
    if (job.afterRetry !== null && (await latestRevision(tx, job.id)).retry === undefined) {
      await updateJob(tx, job.id, { runState: job.afterRetry, afterRetry: null, settled: false });
    }
    await insertGeneration(
      tx,
      { jobId: job.id, revisionId: revision.id, cause, format: FORMAT, replaces },
      names,
    );
    const asked = cause === 'repair' || cause === 'restore';
    await updateJob(tx, job.id, asked ? { rebuild: null, halted: false } : { rebuild: null });
    return true;
  });
  if (intended) await rollForward(folder);
}

function foldersOf(paths: string[]): string[] {
  return [SUMMARIES_FOLDER, STEPS_FOLDER].filter((name) => paths.some((path) => dirname(path) === name));
}

async function fingerprints(folder: Folder, paths: string[], under = ''): Promise<Record<string, string>> {
  const found: Record<string, string> = {};
  for (const path of paths) {
    const hash = await fingerprint(folder.path(join(under, path)));
    if (hash !== null) found[path] = hash;
  }
  return found;
}

/** Only what was copied may be replaced. */
async function keepCopies(folder: Folder, paths: string[]): Promise<Record<string, string>> {
  if (!(await folder.fence())) return {};
  const place = join(FOUND_FOLDER, new Date().toISOString().replace(/[:.]/g, '-'));
  const inner = foldersOf(paths).map((name) => join(place, name));
  for (const path of [place, ...inner]) await mkdir(folder.path(path), { recursive: true });
  for (const path of new Set(paths)) {
    if ((await sizeOf(folder.path(path))) === null) continue;
    await detach(folder, path);
    await copyFile(folder.path(path), folder.path(join(place, path)));
    await sync(folder.path(join(place, path)));
  }
  for (const parent of [...inner, place, FOUND_FOLDER, '']) await sync(folder.path(parent));
  return fingerprints(folder, paths, place);
}

/**
 * Replaces a file with its own bytes, synced. A zombie that holds it open may still write once, and the file
 * would then match neither its copy nor the new generation.
 */
async function detach(folder: Folder, path: string): Promise<void> {
  const [original, twin] = [folder.path(path), folder.scratch('detached')];
  do {
    await copyFile(original, twin);
    await sync(twin);
  } while ((await fingerprint(twin)) !== (await fingerprint(original)));
  await rename(twin, original);
  await sync(dirname(original));
}

async function rollForward(folder: Folder): Promise<void> {
  const cursors = await readCursors(folder.ledger.db, folder.job.id);
  const replaces = cursors?.generation.replaces;
  if (cursors === undefined || !replaces) return;
  const { generation } = cursors;

  await folder.checkLease();
  await mkdir(folder.job.out, { recursive: true });
  await folder.fence();
  const inner = foldersOf([...cursors.files.map((file) => file.path), ...Object.keys(replaces)]);
  for (const name of inner) {
    await mkdir(folder.path(name), { recursive: true });
    await mkdir(folder.scratch(name));
  }
  const pages = await Pages.open(folder.ledger.db, cursors);
  const { cursor, files } = await writeTemporary(folder, cursors, pages);

  const kept = new Set(files.map((file) => file.path));
  const obsolete = Object.keys(replaces).filter((path) => !kept.has(path));
  const discrepancies = await foreignFiles(folder, [...kept, ...obsolete], replaces);
  if (discrepancies.length > 0) {
    const findings = {
      cursor: 0,
      total: pages.revision.records.total,
      lastLine: null,
      tornBytes: 0,
      discrepancies,
    };
    await folder.checkLease();
    await record(
      folder.ledger,
      cursors,
      { findings: { trigger: 'rewrite', ...findings }, segments: [] },
      folder.job.out,
    );
    return;
  }

  // Removals come first: where case is ignored, an old name and a new one can be the same file.
  for (const path of obsolete) {
    if ((await sizeOf(folder.path(path))) !== null)
      await rename(folder.path(path), folder.scratch('removed'));
  }
  for (const path of kept) await rename(folder.scratch(path), folder.path(path));
  for (const parent of [...inner, PRIVATE_FOLDER, '']) await sync(folder.path(parent));
  await syncAbove(folder.job.out);
  await folder.commit(async (tx) => {
    await advanceCursors(tx, generation.id, cursor, files);
    await completeGeneration(tx, generation);
  });
  await writeProgress(folder);
}

/** No stint runs during a rewrite, so every attempt writes the same bytes. */
async function writeTemporary(
  folder: Folder,
  cursors: Cursors,
  pages: Pages,
): Promise<{ cursor: number; files: FileCursor[] }> {
  const files = new Map<string, FileCursor>(cursors.files.map((file) => [file.path, file]));
  for (const path of files.keys()) await writeFile(folder.scratch(path), '');
  let cursor = 0;
  for await (const page of pages.from(0)) {
    for (const [path, lines] of page.lines) {
      const at = files.get(path) as FileCursor;
      await withFile(folder.scratch(path), 'r+', (file) => writeAt(file, at.bytes, joinLines(lines)));
      files.set(path, advance(at, lines));
    }
    cursor = page.end;
  }
  for (const file of files.values()) if (file.bytes > 0) await sync(folder.scratch(file.path));
  return { cursor, files: [...files.values()] };
}

/** The files in the way that belong to neither generation. */
async function foreignFiles(
  folder: Folder,
  paths: string[],
  replaces: Record<string, string>,
): Promise<Discrepancy[]> {
  const old = new Set(Object.values(replaces));
  const discrepancies: Discrepancy[] = [];
  for (const path of paths) {
    const found = await fingerprint(folder.path(path));
    if (found === null || old.has(found) || found === (await fingerprint(folder.scratch(path)))) continue;
    discrepancies.push({
      file: path,
      record: null,
      problem: 'file in the way of a rewrite',
      claimed:
        path in replaces ? 'the file as it was before the rewrite, or as it will be after' : 'no such file',
      found: `${await sizeOf(folder.path(path))} bytes that this job did not write`,
    });
  }
  return discrepancies;
}
