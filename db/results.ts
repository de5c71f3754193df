import { type SQL, sql } from 'drizzle-orm';
import type { FailureCause, RecordStatus, Result } from '../schema/status.js';
import { unpackOptional, unpackText } from './columns.js';
import { type Db, query } from './connection.js';

export type FinishedRecord = Result & { role: string | null };

export const PAGE_RECORDS = 2000;
const PAGE_BYTES = 16 << 20;

/** The output, as JSON text, of the record aliased `record`. */
export const OUTPUT: SQL = sql`
  (select output from stint.answers where key = record.key and job_id = record.answered_by)`;

interface Row {
  index: number;
  id: string | null;
  source: string;
  role: string | null;
  status: RecordStatus | 'pending';
  output: string | null;
  duplicate_of: number | null;
  error: string | null;
}

/** The next page of results from `from`, ending before the first record that is unfinished or absent. */
export async function readFinished(
  db: Db,
  passId: number,
  from: number,
  most = PAGE_RECORDS,
): Promise<FinishedRecord[]> {
  const end = from + Math.min(most, PAGE_RECORDS);
  const inPage = sql`pass_id = ${passId} and index >= ${from} and index < ${end}`;
  const rows = await query<Row>(
    db,
    sql`
      with page as materialized (
        select index, id, source, role, status, duplicate_of, error, ${OUTPUT} as output
        from stint.records record
        where ${inPage} and index < coalesce(
          (select min(index) from stint.records where ${inPage} and status = 'pending'), ${end})
      )
      select * from (
        select *, sum(octet_length(output)) over (order by index rows between unbounded preceding and 1 preceding) as before
        from page
      ) sized where coalesce(before, 0) < ${PAGE_BYTES} order by index`,
  );
  const results: FinishedRecord[] = [];
  for (const row of rows) {
    if (row.index !== from + results.length || row.status === 'pending') break;
    results.push({
      index: row.index,
      id: unpackOptional(row.id),
      source: unpackText(row.source),
      status: row.status,
      output: row.output === null ? null : JSON.parse(row.output),
      duplicateOf: row.duplicate_of,
      error: unpackOptional(row.error),
      role: unpackOptional(row.role),
    });
  }
  return results;
}

/** As `readFinished`, but only what a line of results.jsonl holds. */
export async function readResults(db: Db, passId: number, from: number, most?: number): Promise<Result[]> {
  return (await readFinished(db, passId, from, most)).map(({ role: _role, ...result }) => result);
}

/** What is known of a record before it is finished. */
export async function readHeading(
  db: Db,
  passId: number,
  index: number,
): Promise<Pick<FinishedRecord, 'index' | 'id' | 'source' | 'role'> | undefined> {
  const [row] = await query<Row>(
    db,
    sql`select id, source, role from stint.records where pass_id = ${passId} and index = ${index}`,
  );
  return (
    row && {
      index,
      id: unpackOptional(row.id),
      source: unpackText(row.source),
      role: unpackOptional(row.role),
    }
  );
}

export async function commonFailures(db: Db, passId: number, most = 5): Promise<FailureCause[]> {
  const rows = await query<FailureCause>(
    db,
    sql`
      select error, count(*)::int as count, min(index) as first from stint.records
      where pass_id = ${passId} and status = 'failed' group by error order by 2 desc, 3 limit ${most}`,
  );
  return rows.map((row) => ({ ...row, error: unpackText(row.error) }));
}

/** How many records have each output. Meant for outputs that are labels. */
export async function countOutputs(db: Db, passId: number): Promise<Map<string, number>> {
  const rows = await query<{ output: string; count: number }>(
    db,
    sql`
      select output, count(*)::int as count
      from (select ${OUTPUT} as output from stint.records record where pass_id = ${passId} and answered_by is not null) answered
      group by output`,
  );
  return new Map(rows.map((row) => [JSON.parse(row.output), row.count]));
}
