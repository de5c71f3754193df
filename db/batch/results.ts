import { type SQL, sql } from 'drizzle-orm';
import type { Marks, OriginCount } from '../../schema/batch/origins.js';
import type { Derived } from '../../schema/batch/record.js';
import type { FailureCause, RecordStatus, Result } from '../../schema/jobs/status.js';
import { unpackOptional, unpackText } from '../postgres/columns.js';
import { type Db, query } from '../postgres/query.js';
import type { Pass } from './passes.js';
import type { RecordRow } from './records.js';
import { rowsOf } from './shared-rows.js';

export type FinishedRecord = Result & { role: string | null };

export const PAGE_RECORDS = 2000;
const PAGE_BYTES = 16 << 20;

const IS_ITS_ANSWER = sql`answer.key = record.key and answer.job_id = record.answered_by and answer.combined = record.combined`;

/** Part of the answer of the record aliased `record`. */
export function ofAnswer(part: SQL): SQL {
  return sql`(select ${part} from stint.answers answer where ${IS_ITS_ANSWER})`;
}

/** As JSON text. */
export const OUTPUT: SQL = ofAnswer(sql`output`);

/** The `AnswerOrigin` of `record` and `answer`, in a pass whose own model is given. */
export function originOf(model: string): SQL {
  return sql`case when record.corrected then 'correction' when record.carried = 'earlier-brief' then 'earlier-brief'
    when answer.model <> ${model} then 'fallback' when answer.packed then 'packed' else 'model' end`;
}

type Marked = Pick<RecordRow, 'corrected' | 'carried'> & { output: string | null };

export function marksOf({ corrected, carried, output }: Marked): Marks | null {
  if (corrected) return { corrected };
  return carried === 'earlier-brief' && output !== null ? { earlierBrief: true } : null;
}

interface Row extends Marked {
  index: number;
  id: string | null;
  source: string;
  role: string | null;
  status: RecordStatus | 'pending';
  duplicate_of: number | null;
  error: string | null;
  derived: string | null;
  parts: string | null;
  fields: string | null;
}

function lineageOf({ index, derived, fields }: Row): Partial<Result> {
  const { from, scope }: Derived = derived === null ? { from: [index], scope: {} } : JSON.parse(derived);
  return { from, ...('item' in scope && { item: scope.item }), ...JSON.parse(fields ?? '{}') };
}

/** The next page of results from `from`, ending before the first record that is unfinished or absent. */
export async function readFinished(
  db: Db,
  pass: Pick<Pass, 'id' | 'baseId' | 'name' | 'kind'>,
  from: number,
  most = PAGE_RECORDS,
): Promise<FinishedRecord[]> {
  const { id: passId, name, kind } = pass;
  const end = from + Math.min(most, PAGE_RECORDS);
  const inPage = sql`pass_id = ${passId} and index >= ${from} and index < ${end}`;
  const rows = await query<Row>(
    db,
    sql`
      with page as materialized (
        select index, id, source, role, status, duplicate_of, error, corrected, carried, parts, ${OUTPUT} as output,
          ${name === null ? sql`null::text` : sql`derived`} as derived, ${name !== null && kind === 'groups' ? sql`fields` : sql`null`} as fields
        from ${rowsOf(pass, from, end)} record
        where ${inPage} and index < coalesce(
          (select min(index) from stint.records where ${inPage} and status = 'pending'), ${end})
      )
      select * from (
        select *, sum(coalesce(octet_length(output), 0) + coalesce(octet_length(derived), 0)) over (order by index rows between unbounded preceding and 1 preceding) as before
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
      ...(name !== null && lineageOf(row)),
      ...(row.parts?.includes('"retrieved"') && { retrieved: JSON.parse(row.parts).retrieved }),
      ...marksOf(row),
    });
  }
  return results;
}

/** As `readFinished`, but only what a line of results.jsonl holds. */
export async function readResults(db: Db, pass: Pass, from: number, most?: number): Promise<Result[]> {
  return (await readFinished(db, pass, from, most)).map(({ role: _role, ...result }) => result);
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

export async function commonFailures(db: Db, { id: passId, name }: Pass, most = 5): Promise<FailureCause[]> {
  const rows = await query<FailureCause>(
    db,
    sql`
      select error, count(*)::int as count, min(index) as first from stint.records
      where pass_id = ${passId} and status = 'failed' group by error order by 2 desc, 3 limit ${most}`,
  );
  return rows.map((row) => ({ ...(name !== null && { step: name }), ...row, error: unpackText(row.error) }));
}

/** How many records have each output. Meant for outputs that are labels. */
export async function countOutputs(db: Db, passId: number): Promise<Map<string, number>> {
  const rows = await query<{ output: string; count: number }>(
    db,
    sql`
      select output, count(*)::int as count from stint.records record join stint.answers answer on ${IS_ITS_ANSWER}
      where pass_id = ${passId} group by output`,
  );
  return new Map(rows.map((row) => [JSON.parse(row.output), row.count]));
}

/** Where the answers of a pass came from, commonest first. */
export function countOrigins(db: Db, { id, brief }: Pass): Promise<OriginCount[]> {
  // Only unusual answers are joined, as most passes have none. `coalesce` also keeps the planner from expecting just
  // one, and then comparing every record with each of many. A record with no such answer is told by `packed`, since
  // grouping on `key` makes the planner expect a group for each record.
  const isUnusual = sql`coalesce(answer.packed or answer.model <> ${brief.model}, true)`;
  return query<OriginCount>(
    db,
    sql`
      select ${originOf(brief.model)} as origin,
        case when answer.packed is null then ${brief.model} else answer.model end as model, count(*)::int as count
      from stint.records record left join stint.answers answer on ${IS_ITS_ANSWER} and ${isUnusual}
      where pass_id = ${id} and answered_by is not null group by 1, 2 order by 3 desc, 1, 2`,
  );
}
