/**
 * A pass is queried the moment it is written, before Postgres has statistics for it. So these queries reach
 * other tables through subqueries on a whole primary key, which leave the planner no slow join to choose.
 */
import { type SQL, sql } from 'drizzle-orm';
import { hashText } from '../../core/hash.js';
import { BYTES_PER_TOKEN } from '../../core/text/tokens.js';
import type { TextRange } from '../../schema/batch/question.js';
import type { StepRow } from '../../schema/batch/record.js';
import type { Changes } from '../../schema/batch/summaries.js';
import type { RecordStatus } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';
import { insertBlocks, type StoredBlock } from '../calls/blocks.js';
import { packOptional, packText, unpackOptional, unpackText } from '../postgres/columns.js';
import { column, type Db, only, query } from '../postgres/query.js';
import type { Carried } from '../tables/jobs.js';
import { rowsOf, type StoredPass } from './shared-rows.js';

export type StoredRecord = StepRow & {
  key: Buffer;
  textHash: Buffer;
  carried: Carried | null;
  status: RecordStatus | 'pending';
};

/** What the brief and the job's options make of a record. */
export interface Filing {
  key: Buffer;
  empty: boolean;
  /** The step's `where` leaves it out. */
  skipped?: boolean;
  /** It fails unsent. */
  error?: string;
  tokens: number;
  groupIndex: number | null;
  corrected?: boolean;
  carried?: Carried;
  retrieved?: TextRange[];
}

/** A record as it is stored: its text once, by its hash, and its other fields as JSON. */
export interface NewRecord extends StoredBlock {
  record: StepRow;
  filing: Filing;
  textField: string | null;
  fields: string;
  /** Its attachment. */
  blocks?: StoredBlock[];
}

export interface Range {
  first: number;
  last: number;
}

/** The key of a row that makes no request. */
export const NO_KEY = Buffer.alloc(0);

/** The columns that are fixed at submission. */
export const INPUT_COLUMNS: SQL = sql`index, id, source, conversation, role, time, text_hash, fields, text_field,
  chat, context, group_index, tokens, key, derived, parts`;

export function packRecord(record: StepRow, filing: Filing): NewRecord {
  const { text } = record;
  const textField = Object.keys(record.fields).find((name) => record.fields[name] === text) ?? null;
  const fields = { ...record.fields };
  if (textField !== null) fields[textField] = null;
  return { record, filing, text, hash: hashText(text), textField, fields: JSON.stringify(fields) };
}

export function insertRecords(jobId: string, passId: number, rows: NewRecord[]): SQL {
  return sql`
    with texts as (${insertBlocks(jobId, [...rows, ...rows.flatMap(({ blocks = [] }) => blocks)])})
    insert into stint.records
      (pass_id, ${INPUT_COLUMNS}, corrected, carried, error, status)
    select ${passId}, * from unnest(
      ${column(rows, 'int', ({ record }) => record.index)},
      ${column(rows, 'text', ({ record }) => packOptional(record.id))},
      ${column(rows, 'text', ({ record }) => packText(record.source))},
      ${column(rows, 'text', ({ record }) => packOptional(record.conversation))},
      ${column(rows, 'text', ({ record }) => packOptional(record.role))},
      ${column(rows, 'text', ({ record }) => packOptional(record.time))},
      ${column(rows, 'bytea', ({ hash }) => hash)},
      ${column(rows, 'text', ({ fields }) => fields)},
      ${column(rows, 'text', ({ textField }) => packOptional(textField))},
      ${column(rows, 'text', ({ record }) => record.chat?.format ?? null)},
      ${column(rows, 'text', ({ record }) => packOptional(record.context))},
      ${column(rows, 'int', ({ filing }) => filing.groupIndex)},
      ${column(rows, 'int', ({ filing }) => filing.tokens)},
      ${column(rows, 'bytea', ({ filing }) => filing.key)},
      ${column(rows, 'text', ({ record }) => (record.derived ? JSON.stringify(record.derived) : null))},
      ${column(rows, 'text', partsOf)},
      ${column(rows, 'int', ({ filing }) => Number(filing.corrected === true))}::boolean[],
      ${column(rows, 'text', ({ filing }) => filing.carried ?? null)},
      ${column(rows, 'text', ({ filing }) => packOptional(filing.error ?? null))},
      ${column(rows, 'text', ({ filing }) => statusOf(filing))}
    )`;
}

function partsOf({ record: { pages, attached }, filing: { retrieved } }: NewRecord): string | null {
  return pages || attached || retrieved ? JSON.stringify({ pages, attached, retrieved }) : null;
}

function statusOf({ error, skipped, empty }: Filing): RecordStatus | 'pending' {
  return error !== undefined ? 'failed' : skipped ? 'skipped' : empty ? 'empty' : 'pending';
}

/** Makes each record whose request an earlier one makes a duplicate of the earliest. */
export async function markDuplicates(tx: Db, passId: number): Promise<void> {
  await tx.execute(sql`
    with ranked as (
      select ctid as place, index, min(index) over (partition by key) as original
      from stint.records where pass_id = ${passId} and status = 'pending'
    )
    update stint.records set duplicate_of = original
    from ranked where ctid = place and ranked.index <> original`);
}

/** Ids that more than one record of a source has, and how many such ids there are. */
export async function repeatedIds(db: Db, passId: number): Promise<{ count: number; examples: string[] }> {
  const rows = await query<{ id: string; count: number }>(
    db,
    sql`
      select id, (count(*) over ())::int as count from stint.records
      where pass_id = ${passId} and id is not null
      group by id, source, conversation having count(*) > 1 order by min(index) limit 5`,
  );
  return { count: rows[0]?.count ?? 0, examples: rows.map((row) => unpackText(row.id)) };
}

export async function sourcesOf(db: Db, passId: number): Promise<string[]> {
  const rows = await query<{ source: string }>(
    db,
    sql`select source from stint.records where pass_id = ${passId} group by source order by min(index)`,
  );
  return rows.map((row) => unpackText(row.source));
}

/** The text of the record aliased `record`. */
export function textOf(jobId: string): SQL {
  return sql`(select text from stint.blocks where job_id = ${jobId} and hash = record.text_hash)`;
}

/** Splits the next unfinished originals into ranges of at most `size` records and about `bytes` of text. */
export async function pendingRanges(
  db: Db,
  from: { passId: number; index: number },
  most: { size: number; bytes: number; ranges: number },
): Promise<Range[]> {
  return query<Range>(
    db,
    sql`
      with pending as (
        select index, ceil(tokens * ${BYTES_PER_TOKEN}::float8)::bigint + octet_length(fields) as bytes
        from stint.records
        where pass_id = ${from.passId} and index >= ${from.index} and status = 'pending' and duplicate_of is null
        order by index limit ${most.size * most.ranges}
      ), weighed as (
        select index, sum(greatest(bytes, ${Math.ceil(most.bytes / most.size)})) over (order by index) as weight
        from pending
      )
      select min(index) as first, max(index) as last from weighed
      group by (weight::bigint - 1) / ${Math.ceil(most.bytes / most.size) * most.size} order by 1 limit ${most.ranges}`,
  );
}

export interface RecordRow {
  index: number;
  id: string | null;
  source: string;
  conversation: string | null;
  role: string | null;
  time: string | null;
  text: string;
  text_hash: Buffer;
  fields: string;
  text_field: string | null;
  chat: string | null;
  context: string | null;
  key: Buffer;
  corrected: boolean;
  carried: Carried | null;
  derived: string | null;
  parts: string | null;
  status: RecordStatus | 'pending';
}

export function unpackRecord(row: RecordRow): StoredRecord {
  const text = unpackText(row.text);
  const fields: Record<string, Json> = JSON.parse(row.fields);
  if (row.text_field !== null) fields[unpackText(row.text_field)] = text;
  return {
    index: row.index,
    id: unpackOptional(row.id),
    source: unpackText(row.source),
    conversation: unpackOptional(row.conversation),
    role: unpackOptional(row.role),
    time: unpackOptional(row.time),
    text,
    fields,
    chat:
      row.chat === null
        ? null
        : { format: row.chat, title: typeof fields.title === 'string' ? fields.title : null },
    context: unpackOptional(row.context),
    key: row.key,
    textHash: row.text_hash,
    carried: row.carried,
    status: row.status,
    derived: row.derived === null ? undefined : JSON.parse(row.derived),
    ...(row.parts !== null && JSON.parse(row.parts)),
  };
}

/** The originals in a range that still need an answer. */
export async function readPending(
  db: Db,
  jobId: string,
  passId: number,
  range: Range,
): Promise<StoredRecord[]> {
  const rows = await query<RecordRow>(
    db,
    sql`
      select record.*, ${textOf(jobId)} as text from stint.records record
      where pass_id = ${passId} and index between ${range.first} and ${range.last}
        and status = 'pending' and duplicate_of is null
      order by index`,
  );
  return rows.map(unpackRecord);
}

/** The records of a pass with these indexes, in order. */
export async function readRecords(
  db: Db,
  jobId: string,
  pass: StoredPass,
  indexes: number[],
): Promise<StoredRecord[]> {
  const wanted = column(indexes, 'int', (index) => index);
  const found =
    pass.baseId === null
      ? sql`unnest(${wanted}) as wanted(index),
          lateral (select * from stint.records where pass_id = ${pass.id} and index = wanted.index offset 0) record`
      : sql`${rowsOf(pass, Math.min(...indexes), Math.max(0, ...indexes))} record where index = any(${wanted})`;
  const rows = await query<RecordRow>(
    db,
    sql`select record.*, ${textOf(jobId)} as text from ${found} order by record.index`,
  );
  return rows.map(unpackRecord);
}

const RECORDS_AT_ONCE = 500;

/** As `readRecords`, for more than should be held at once. */
export async function* streamRecords(
  db: Db,
  jobId: string,
  pass: StoredPass,
  indexes: number[],
): AsyncGenerator<StoredRecord> {
  const sorted = indexes.toSorted((a, b) => a - b);
  for (let from = 0; from < sorted.length; from += RECORDS_AT_ONCE)
    yield* await readRecords(db, jobId, pass, sorted.slice(from, from + RECORDS_AT_ONCE));
}

export interface Conversation {
  format: string;
  id: string;
  /** Of its messages. */
  indexes: number[];
}

/** The conversations that came from chat exports, in order. */
export async function conversationsOf(db: Db, passId: number): Promise<Conversation[]> {
  const rows = await query<Conversation>(
    db,
    sql`
      select chat as format, conversation as id, array_agg(index order by index) as indexes from stint.records
      where pass_id = ${passId} and chat is not null and conversation is not null
      group by chat, conversation order by min(index)`,
  );
  return rows.map((row) => ({ ...row, id: unpackText(row.id) }));
}

/**
 * How one pass differs from another. Records with the same id and request are unchanged wherever they are;
 * of the rest, those that share an id (or, lacking one, a position) have changed.
 */
export async function comparePasses(db: Db, before: StoredPass, after: StoredPass): Promise<Changes> {
  const keysOf = (pass: StoredPass): SQL =>
    sql`select pass_id, index, id, key from ${rowsOf(pass)} record where pass_id = ${pass.id}`;
  return only(
    await query<Changes>(
      db,
      sql`
        with surplus as (
          select coalesce('id ' || id, 'at ' || min(index)) as name,
            sum(case when pass_id = ${after.id} then 1 else -1 end) as net
          from (${keysOf(before)} union all ${keysOf(after)}) record group by id, key
        ), named as (
          select sum(greatest(net, 0)) as came, sum(greatest(-net, 0)) as went from surplus group by name
        )
        select coalesce(sum(came - least(came, went)), 0)::int as added,
          coalesce(sum(least(came, went)), 0)::int as changed,
          coalesce(sum(went - least(came, went)), 0)::int as removed
        from named`,
    ),
  );
}
