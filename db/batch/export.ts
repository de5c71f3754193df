import { asc, eq, sql } from 'drizzle-orm';
import type { AnswerOrigin } from '../../schema/batch/origins.js';
import type { RecordStatus } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import { unpackOptional } from '../postgres/columns.js';
import { type Db, type Ledger, query } from '../postgres/query.js';
import { revisions } from '../tables/jobs.js';
import type { Pass } from './passes.js';
import { type RecordRow, type StoredRecord, textOf, unpackRecord } from './records.js';
import { OUTPUT, ofAnswer, originOf } from './results.js';
import { rowsOf } from './shared-rows.js';

export interface ExportedRecord extends StoredRecord {
  status: RecordStatus | 'pending';
  output: Json;
  duplicateOf: number | null;
  error: string | null;
  groupIndex: number | null;
  /** The job that paid for its answer. */
  answeredBy: string | null;
  origin: AnswerOrigin | null;
  model: string | null;
}

interface Row extends RecordRow, Pick<ExportedRecord, 'status' | 'origin' | 'model'> {
  output: string | null;
  duplicate_of: number | null;
  group_index: number | null;
  answered_by: string | null;
  error: string | null;
}

const PAGE_RECORDS = 1000;
const PAGE_BYTES = 4 << 20;

/** Everything that `read` reads is of one moment. It holds no row lock, so a slow reader may take its time. */
export function inSnapshot<T>(ledger: Ledger, read: (tx: Db) => Promise<T>): Promise<T> {
  return ledger.transaction(async (tx) => {
    await tx.execute(sql`
      set transaction isolation level repeatable read, read only;
      set local idle_in_transaction_session_timeout = 0`);
    return read(tx);
  });
}

export function revisionsOf(db: Db, jobId: string): Promise<{ id: number; number: number }[]> {
  return db.select().from(revisions).where(eq(revisions.jobId, jobId)).orderBy(asc(revisions.number));
}

/** Every row of a pass, or those with one status, in order and in pages of bounded size. */
export async function* exportedRecords(
  db: Db,
  jobId: string,
  pass: Pass,
  only?: RecordStatus,
): AsyncGenerator<ExportedRecord[]> {
  const { id: passId, brief, baseId, total } = pass;
  for (let from = 0; ; ) {
    const last = from + PAGE_RECORDS - 1;
    const rows = await query<Row>(
      db,
      sql`
        with page as materialized (
          select record.*, ${textOf(jobId)} as text, ${OUTPUT} as output,
            ${ofAnswer(originOf(brief.model))} as origin, ${ofAnswer(sql`model`)} as model
          from ${rowsOf(pass, from, last)} record
          where pass_id = ${passId} and index >= ${from} ${only ? sql`and status = ${only}` : sql``}
          order by index limit ${PAGE_RECORDS}
        )
        select * from (
          select *, sum(octet_length(text) + octet_length(fields) + coalesce(octet_length(output), 0) + coalesce(octet_length(derived), 0))
            over (order by index rows between unbounded preceding and 1 preceding) as before
          from page
        ) sized where coalesce(before, 0) < ${PAGE_BYTES} order by index`,
    );
    from = (rows.at(-1)?.index ?? last) + 1;
    // Shared rows are read a range at a time, and a range may have none with the status.
    if (rows.length === 0 && (baseId === null || from >= total)) return;
    yield rows.map((row) => ({
      ...unpackRecord(row),
      status: row.status,
      output: JSON.parse(row.output ?? 'null'),
      duplicateOf: row.duplicate_of,
      groupIndex: row.group_index,
      answeredBy: row.answered_by,
      error: unpackOptional(row.error),
      origin: row.origin,
      model: row.model,
    }));
  }
}
