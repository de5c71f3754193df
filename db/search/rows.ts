/** The rows that hits stand for, whole. */
import { sql } from 'drizzle-orm';
import type { Marks } from '../../schema/batch/origins.js';
import type { Json } from '../../schema/json.js';
import { type RecordRow, type StoredRecord, unpackRecord } from '../batch/records.js';
import { marksOf, OUTPUT } from '../batch/results.js';
import { packOptional, packText } from '../postgres/columns.js';
import { column, type Db, query } from '../postgres/query.js';
import type { SearchedPass } from './segments.js';

export interface Place {
  pass: SearchedPass;
  index: number;
}

export type AnsweredRow = StoredRecord & { output: Json; marks: Marks | null };

/** In the order given, each with what was given for it. A row that does not exist is left out. */
export async function readPlaces<Given extends Place>(
  db: Db,
  places: Given[],
): Promise<(Given & AnsweredRow)[]> {
  const rows = await query<RecordRow & { output: string | null; place: number }>(
    db,
    sql`
      select record.*, place::int, ${OUTPUT} as output,
        (select text from stint.blocks where job_id = wanted.job and hash = record.text_hash) as text
      from unnest(
        ${column(places, 'text', ({ pass }) => pass.jobId)},
        ${column(places, 'int', ({ pass }) => pass.id)},
        ${column(places, 'int', ({ index }) => index)}
      ) with ordinality as wanted(job, pass, index, place),
        lateral (select * from stint.records where pass_id = wanted.pass and index = wanted.index offset 0) record
      order by place`,
  );
  return rows.map((row) => ({
    ...(places[row.place - 1] as Given),
    ...unpackRecord(row),
    output: JSON.parse(row.output ?? 'null'),
    marks: marksOf(row),
  }));
}

/** How many records of other conversations are passed over in looking for a message's neighbours. */
const MOST_SKIPPED = 20_000;

/** The indexes of up to `count` records on each side of one, in its source and conversation, nearest first. */
export async function indexesAround(
  db: Db,
  passId: number,
  { index, source, conversation }: StoredRecord,
  count: number,
): Promise<Record<'before' | 'after', number[]>> {
  const reach = count + MOST_SKIPPED;
  const side = async (from: number, to: number, order: 'asc' | 'desc'): Promise<number[]> => {
    const rows = await query<{ index: number }>(
      db,
      sql`
        select index from stint.records
        where pass_id = ${passId} and index between ${from}::bigint and ${to}::bigint
          and source = ${packText(source)} and conversation is not distinct from ${packOptional(conversation)}
        order by index ${sql.raw(order)} limit ${count}`,
    );
    return rows.map((row) => row.index);
  };
  return {
    before: await side(index - reach, index - 1, 'desc'),
    after: await side(index + 1, index + reach, 'asc'),
  };
}

/** The indexes of the first records of an entry of index.md. */
export async function membersOf(
  db: Db,
  passId: number,
  groupIndex: number,
  count: number,
): Promise<number[]> {
  const rows = await query<{ index: number }>(
    db,
    sql`select index from stint.records where pass_id = ${passId} and group_index = ${groupIndex} order by index limit ${count}`,
  );
  return rows.map((row) => row.index);
}
