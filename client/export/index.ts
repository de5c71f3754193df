import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { hasRecords, hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import { counted } from '../../core/text/counts.js';
import { exportedRecords, inSnapshot } from '../../db/batch/export.js';
import { countsOf } from '../../db/batch/passes.js';
import { listJobs } from '../../db/jobs/jobs.js';
import type { Exported } from '../../schema/batch/summaries.js';
import { requireKindOf } from '../jobs/find.js';
import { findRevision } from '../results/read.js';
import { stepPass } from '../results/steps.js';
import type { Session } from '../session.js';
import { exportPath, writeAtomically } from './file.js';
import { FORMATS, type Format } from './format.js';
import type { Table } from './table.js';
import { tableOf } from './table.js';

interface ExportOptions {
  format: Format;
  /** The path of a file, or a stream, which is left open. */
  to: string | Writable;
  /** The latest, unless given. */
  revision?: number;
  /** The last, unless given. */
  step?: string;
  signal?: AbortSignal;
}

/** Writes a revision's records in input order, as they stood at one moment. */
export async function exportJob(session: Session, jobId: string, options: ExportOptions): Promise<Exported> {
  const { format, signal } = options;
  await requireKindOf(session, jobId, hasRecords);
  const to = typeof options.to === 'string' ? await outputPath(session, options.to) : options.to;
  const file = typeof to === 'string' ? to : null;

  return inSnapshot(session.ledger, async (tx) => {
    const revision = await findRevision(tx, jobId, options.revision);
    const pass = stepPass(revision, options.step);
    const { total, done } = countsOf(pass);
    const table = await tableOf(async function* () {
      for await (const page of exportedRecords(tx, jobId, pass)) {
        signal?.throwIfAborted();
        yield page;
      }
    });
    const warnings = await writeTable(table, { format, to, signal });
    if (done < total)
      warnings.push(
        `Revision ${revision.number} is unfinished: ${total - done} of ${total} records are pending.`,
      );
    return {
      job: jobId,
      revision: revision.number,
      format,
      file,
      records: total,
      pending: total - done,
      columns: table.columns.map(({ name }) => name),
      warnings,
    };
  });
}

/** The real path of a file to write, which must not be one of a job's own. */
export async function outputPath(session: Session, file: string): Promise<string> {
  const here = (await listJobs(session.ledger.db)).filter(
    ({ host, kind }) => !hasWorkspace(KINDS[kind]) && host === session.settings.host,
  );
  return exportPath(
    file,
    here.map(({ out }) => out),
  );
}

/** Returns warnings about what the format could not hold. */
export async function writeTable(table: Table, { format, to, signal }: ExportOptions): Promise<string[]> {
  const changes = new Map<string, number>();
  const changed = (what: string): void => void changes.set(what, (changes.get(what) ?? 0) + 1);
  const warnings: string[] = [];
  const write = await FORMATS[format].load();
  const content = write(table, {
    toFile: typeof to === 'string',
    changed,
    warn: (text) => warnings.push(text),
  });
  if (typeof to === 'string') await writeAtomically(to, content, signal);
  else await pipeline(content, to, { end: false, signal });
  return [...[...changes].map(([what, cells]) => `${what}: ${counted(cells, 'cell')}.`), ...warnings];
}
