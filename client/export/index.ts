import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { hasRecords, hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import { exportedRecords, inSnapshot } from '../../db/batch/export.js';
import { countsOf } from '../../db/batch/passes.js';
import { listJobs } from '../../db/jobs/jobs.js';
import { requireKindOf } from '../jobs/find.js';
import { findRevision } from '../results/read.js';
import type { Session } from '../session.js';
import { exportPath, writeAtomically } from './file.js';
import { FORMATS, type Format } from './format.js';
import { tableOf } from './table.js';

interface ExportOptions {
  format: Format;
  /** The path of a file, or a stream, which is left open. */
  to: string | Writable;
  /** The latest, unless given. */
  revision?: number;
  signal?: AbortSignal;
}

interface Exported {
  job: string;
  revision: number;
  format: Format;
  file: string | null;
  records: number;
  pending: number;
  columns: string[];
  warnings: string[];
}

/** Writes a revision's records in input order, as they stood at one moment. */
export async function exportJob(session: Session, jobId: string, options: ExportOptions): Promise<Exported> {
  const { format, signal } = options;
  await requireKindOf(session, jobId, hasRecords);
  const here = (await listJobs(session.ledger.db)).filter(
    ({ host, kind }) => !hasWorkspace(KINDS[kind]) && host === session.settings.host,
  );
  const outs = here.map(({ out }) => out);
  const to = typeof options.to === 'string' ? exportPath(options.to, outs) : options.to;
  const file = typeof to === 'string' ? to : null;

  return inSnapshot(session.ledger, async (tx) => {
    const revision = await findRevision(tx, jobId, options.revision);
    const { total, done } = countsOf(revision.records);
    const table = await tableOf(async function* () {
      for await (const page of exportedRecords(tx, jobId, revision.records)) {
        signal?.throwIfAborted();
        yield page;
      }
    });
    const changes = new Map<string, number>();
    const changed = (what: string): void => void changes.set(what, (changes.get(what) ?? 0) + 1);
    const warnings: string[] = [];
    const write = await FORMATS[format].load();
    const content = write(table, { toFile: file !== null, changed, warn: (text) => warnings.push(text) });
    if (typeof to === 'string') await writeAtomically(to, content, signal);
    else await pipeline(content, to, { end: false, signal });

    warnings.unshift(
      ...[...changes].map(([what, cells]) => `${what}: ${cells} cell${cells === 1 ? '' : 's'}.`),
    );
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
