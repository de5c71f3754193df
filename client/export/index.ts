import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { StintError } from '../../core/errors.js';
import { usageError } from '../../core/errors.js';
import { hasRecords, hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import { counted } from '../../core/text/counts.js';
import { exportedRecords, inSnapshot } from '../../db/batch/export.js';
import type { Pass } from '../../db/batch/passes.js';
import { countsOf } from '../../db/batch/passes.js';
import { listJobs } from '../../db/jobs/jobs.js';
import { isDatabaseUrl } from '../../inputs/database.js';
import type { Exported } from '../../schema/batch/summaries.js';
import { requireKindOf } from '../jobs/find.js';
import { canonical } from '../jobs/folders.js';
import { findRevision } from '../results/read.js';
import { stepPass } from '../results/steps.js';
import type { Session } from '../session.js';
import { exportPath, writeAtomically } from './file.js';
import { writeFiles } from './files.js';
import { FORMATS, type Format, formatOf } from './format.js';
import type { PostgresTable } from './postgres.js';
import { writeToPostgres } from './postgres.js';
import { evidenceOf, type RowFilter, rowFilter } from './rows.js';
import type { ExportedRow, Read, Table } from './table.js';
import { tableOf } from './table.js';

interface FileOrder {
  format: Format;
  /** The path of a file, or a stream, which is left open. */
  to: string | Writable;
}

type Destination = FileOrder | { format: 'files'; to: string } | { format: 'postgres'; to: PostgresTable };

/** From what a person or a program asked for. `out` is undefined where there is only a database. */
export function destinationOf({
  format,
  out,
  to,
  table,
}: {
  format?: string;
  out?: string | Writable;
  to?: string;
  table?: string;
}): Destination {
  const refuse = (why: string, remedy: string): StintError => usageError('bad-usage', why, remedy);
  if (to !== undefined || table !== undefined) {
    if (
      to === undefined ||
      !isDatabaseUrl(to) ||
      table === undefined ||
      format !== undefined ||
      typeof out === 'string'
    )
      throw refuse(
        '--to and --table go together, in place of --out and --format.',
        'Write --to postgres://user@host/database --table NAME.',
      );
    return { format: 'postgres', to: { url: to, table } };
  }
  if (typeof out === 'string' && isDatabaseUrl(out))
    throw refuse('--out names a file.', 'For a database, use --to and --table.');
  if (format === 'files' && typeof out === 'string') return { format, to: out };
  if (format === 'files' || out === undefined)
    throw refuse('There is nowhere to write.', 'Name a file, or for --format files a folder, with --out.');
  return { format: formatOf(format, typeof out === 'string' ? out : undefined), to: out };
}

interface ExportOptions extends RowFilter {
  /** The latest, unless given. */
  revision?: number;
  /** The last, unless given. */
  step?: string;
  signal?: AbortSignal;
}

/** Writes a revision's records in input order, as they stood at one moment. */
export async function exportJob(
  session: Session,
  jobId: string,
  options: ExportOptions & Destination,
): Promise<Exported> {
  const { signal } = options;
  await requireKindOf(session, jobId, hasRecords);
  const destination: Destination =
    options.format === 'postgres' || options.format === 'files' || typeof options.to !== 'string'
      ? options
      : { format: options.format, to: await outputPath(session, options.to) };
  return inSnapshot(session.ledger, async (tx) => {
    const revision = await findRevision(tx, jobId, options.revision);
    const pass = stepPass(revision, options.step);
    const { total, done } = countsOf(pass);
    const keeps = rowFilter(pass.brief, options);
    let records = 0;
    async function* read(): AsyncGenerator<ExportedRow[]> {
      records = 0;
      for await (const page of exportedRecords(tx, jobId, pass)) {
        signal?.throwIfAborted();
        const kept = page.filter(keeps);
        records += kept.length;
        yield kept.map((row) => Object.assign(row, { evidence: evidenceOf(pass.brief, row) }));
      }
    }
    const { warnings, ...written } = await write(destination, jobId, pass, read, signal);
    if (done < total)
      warnings.push(
        `Revision ${revision.number} is unfinished: ${total - done} of ${total} records are pending.`,
      );
    return {
      job: jobId,
      revision: revision.number,
      format: destination.format,
      records,
      pending: total - done,
      warnings,
      ...written,
    };
  });
}

type Written = Pick<Exported, 'file' | 'columns' | 'warnings'> & { records?: number };

async function write(
  destination: Destination,
  jobId: string,
  pass: Pass,
  read: Read,
  signal: AbortSignal | undefined,
): Promise<Written> {
  if (destination.format === 'postgres')
    return { file: null, ...(await writeToPostgres(destination.to, jobId, pass, read())) };
  if (destination.format === 'files') {
    const folder = canonical(destination.to);
    const { written, unanswered } = await writeFiles(folder, read());
    const warnings =
      unanswered === 0 ? [] : [`${counted(unanswered, 'record')} had no answer, and so no file.`];
    return { file: folder, columns: [], records: written, warnings };
  }
  const table = await tableOf(read);
  return {
    file: typeof destination.to === 'string' ? destination.to : null,
    columns: table.columns.map(({ name }) => name),
    warnings: await writeTable(table, { ...destination, signal }),
  };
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
export async function writeTable(
  table: Table,
  { format, to, signal }: FileOrder & { signal?: AbortSignal },
): Promise<string[]> {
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
