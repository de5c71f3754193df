import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { hasRecords } from '../../core/jobs/kinds.js';
import { exportedRecords, inSnapshot } from '../../db/batch/export.js';
import { countsOf } from '../../db/batch/passes.js';
import { listJobs } from '../../db/jobs/jobs.js';
import { requireKindOf } from '../jobs/find.js';
import { findRevision } from '../results/read.js';
import type { Session } from '../session.js';
import { exportPath, writeWhole } from './file.js';
import type { Format } from './format.js';
import { tableOf } from './table.js';
import { csv, jsonl, markdown } from './text.js';
import { SHEET_RECORDS, xlsx } from './xlsx.js';

interface ExportOrder {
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
export async function exportJob(session: Session, jobId: string, order: ExportOrder): Promise<Exported> {
  const { format, signal } = order;
  await requireKindOf(session, jobId, hasRecords);
  const here = (await listJobs(session.ledger.db)).filter(
    ({ host, kind }) => kind !== 'agent' && host === session.settings.host,
  );
  const outs = here.map(({ out }) => out);
  const to = typeof order.to === 'string' ? exportPath(order.to, outs) : order.to;
  const file = typeof to === 'string' ? to : null;

  return inSnapshot(session.ledger, async (tx) => {
    const revision = await findRevision(tx, jobId, order.revision);
    const { total, done } = countsOf(revision.records);
    const table = await tableOf(async function* () {
      for await (const page of exportedRecords(tx, jobId, revision.records)) {
        signal?.throwIfAborted();
        yield page;
      }
    });
    const changes = new Map<string, number>();
    const changed = (what: string): void => void changes.set(what, (changes.get(what) ?? 0) + 1);
    const writers: Record<Format, () => AsyncIterable<string | Buffer>> = {
      jsonl: () => jsonl(table),
      csv: () => csv(table, { keepControls: file !== null, changed }),
      xlsx: () => xlsx(table, total, changed),
      md: () => markdown(table),
    };
    if (typeof to === 'string') await writeWhole(to, writers[format](), signal);
    else await pipeline(writers[format](), to, { end: false, signal });

    const warnings = [...changes].map(([what, cells]) => `${what}: ${cells} cell${cells === 1 ? '' : 's'}.`);
    if (format === 'xlsx' && total > SHEET_RECORDS)
      warnings.push('A worksheet holds 1,048,576 rows, so the records go on in further sheets.');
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
