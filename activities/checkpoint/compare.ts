import { join } from 'node:path';
import { RESULTS_FILE } from '../../core/jobs/folder-marker.js';
import type { FileSegment } from '../../db/batch/file-segments.js';
import type { Cursors, Generation } from '../../db/batch/generations.js';
import { auditCounts, type Pass } from '../../db/batch/passes.js';
import { PAGE_RECORDS } from '../../db/batch/results.js';
import type { Job } from '../../db/jobs/jobs.js';
import type { Db } from '../../db/postgres/query.js';
import type { Counts, Discrepancy, Findings, Trigger } from '../../schema/jobs/status.js';
import { sizeOf } from '../disk/io.js';
import { Pages } from '../disk/pages.js';
import { lastLineOf } from './excerpt.js';
import { FileCheck } from './file-check.js';
import { areSegmentsIntact } from './segments.js';

const MOST_DISCREPANCIES = 100;

/** `segments` are the stretches of the files that were compared line by line. */
export interface Comparison {
  findings: Findings;
  segments: FileSegment[];
}

/** Up to a page of lines is as quickly rendered as hashed, and rendering also audits the ledger. */
export function resumesByHashes({ checked }: Generation): boolean {
  return checked > PAGE_RECORDS;
}

/** A resume whose hashes do not match falls back on the full comparison, which says where the discrepancy is. */
async function scopeOf(
  db: Db,
  job: Job,
  cursors: Cursors,
  trigger: Trigger,
): Promise<'full' | 'incremental'> {
  const isHashed = trigger === 'resume' && resumesByHashes(cursors.generation);
  return trigger === 'periodic' || (isHashed && (await areSegmentsIntact(db, job.out, cursors)))
    ? 'incremental'
    : 'full';
}

/**
 * Compares the ledger's claims with the disk and with itself. It reads the cursors, then the files' sizes,
 * then the results: each only ever grows, so publishing can go on meanwhile.
 */
export async function compare(db: Db, job: Job, cursors: Cursors, trigger: Trigger): Promise<Comparison> {
  const { generation } = cursors;
  const scope = await scopeOf(db, job, cursors, trigger);
  const checks = new Map<string, FileCheck>();
  for (const file of cursors.files) {
    const path = join(job.out, file.path);
    checks.set(file.path, new FileCheck(file, path, await sizeOf(path), scope));
  }

  const pages = await Pages.open(db, cursors);
  const total = pages.revision.plan === null ? pages.revision.records.total : pages.end;
  let reached = scope === 'full' ? 0 : generation.checked;
  for await (const page of pages.from(reached)) {
    for (const [path, lines] of page.lines) await checks.get(path)?.feed(lines);
    reached = page.end;
    if (reached >= generation.cursor && ![...checks.values()].some((check) => check.hasMore)) break;
  }

  const heads = await pages.heads(reached);
  for (const [path, check] of checks) {
    const head = heads.get(path);
    await check.end({
      index: head?.index ?? null,
      head: generation.sealed ? null : (head?.bytes ?? Buffer.alloc(0)),
    });
  }

  const discrepancies = [...checks.values()].flatMap((check) => check.discrepancies);
  const needed = trigger === 'final' ? pages.end : generation.cursor;
  if (reached < needed) {
    discrepancies.unshift(
      inLedger(reached, 'a gap in the results', `${needed} finished records`, 'no result for this record'),
    );
  }
  for (const pass of scope === 'full' ? pages.revision.passes : [])
    discrepancies.push(...(await miscounts(db, pass)));
  const findings = {
    trigger,
    cursor: Math.min(generation.cursor, total),
    total,
    lastLine: await lastLineOf(join(job.out, RESULTS_FILE)),
    tornBytes: [...checks.values()].reduce((sum, check) => sum + check.tornBytes, 0),
    discrepancies: discrepancies.slice(0, MOST_DISCREPANCIES),
  };
  const segments = [...checks.values()].map((check) => check.segment());
  return { findings, segments: segments.filter(({ start, end }) => end > start) };
}

async function miscounts(db: Db, pass: Pass): Promise<Discrepancy[]> {
  const say = ({ total, ok, duplicate, empty, skipped, failed }: Counts): string =>
    `${total} records: ${ok} ok, ${duplicate} duplicate, ${empty} empty, ${skipped} skipped, ${failed} failed`;
  return (await auditCounts(db, pass.id))
    .filter(({ claimed, found }) => say(claimed) !== say(found))
    .map(({ claimed, found }) => inLedger(null, 'the counts do not add up', say(claimed), say(found)));
}

function inLedger(record: number | null, problem: string, claimed: string, found: string): Discrepancy {
  return { file: 'ledger', record, problem, claimed, found };
}
