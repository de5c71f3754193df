import { sql } from 'drizzle-orm';
import type { Json } from '../../schema/json.js';
import { packText, unpackOptional, unpackText } from '../postgres/columns.js';
import { column, type Db, query } from '../postgres/query.js';
import { type FinishedRecord, OUTPUT, readFinished } from './results.js';

/** The fields of a group's own record. */
export type GroupFields = {
  title: string;
  /** Its members' lowest and highest index, and their number. */
  first: number;
  last: number;
  count: number;
  /** How many members failed, if any did. The summary leaves them out. */
  failed?: number;
  /** Where its first member is in that source's summaries file, from 1. */
  line: number;
};

export type FinishedGroup = FinishedRecord & GroupFields & { time: string | null };

export async function readFinishedGroups(db: Db, passId: number, from: number): Promise<FinishedGroup[]> {
  const finished = await readFinished(db, passId, from);
  const rows = await query<{ time: string | null; fields: string }>(
    db,
    sql`
      select time, fields from stint.records
      where pass_id = ${passId} and index >= ${from} and index < ${from + finished.length} order by index`,
  );
  // A retry may have dropped the pass between the two queries; its rewrite then supersedes this reader.
  if (rows.length !== finished.length) return [];
  return rows.map((row, at) => ({
    ...(finished[at] as FinishedRecord),
    ...(JSON.parse(row.fields) as GroupFields),
    time: unpackOptional(row.time),
  }));
}

/** For each group in order, the index of its first member and that member's line in its source. */
export async function groupStarts(db: Db, passId: number): Promise<{ first: number; line: number }[]> {
  return query(
    db,
    sql`
      select distinct on (group_index) index as first, line
      from (
        select index, group_index, (row_number() over (partition by source order by index))::int as line
        from stint.records where pass_id = ${passId}
      ) numbered
      where group_index is not null order by group_index, index`,
  );
}

export interface Member {
  group: number;
  index: number;
  role: string | null;
  failed: boolean;
  /** Null for an empty or failed record. */
  output: Json;
}

/** The members of the groups from `first` to `last`, by group and then in input order. */
export async function readMembers(db: Db, passId: number, first: number, last: number): Promise<Member[]> {
  const rows = await query<Omit<Member, 'output'> & { output: string | null }>(
    db,
    sql`
      select group_index as group, index, role, status = 'failed' as failed, ${OUTPUT} as output
      from stint.records record
      where pass_id = ${passId} and group_index between ${first} and ${last} order by group_index, index`,
  );
  return rows.map((row) => ({
    ...row,
    role: unpackOptional(row.role),
    output: JSON.parse(row.output ?? 'null'),
  }));
}

/** By a group's name, the key of the last summary that it had in the job. */
export async function earlierGroupKeys(db: Db, jobId: string, names: string[]): Promise<Map<string, Buffer>> {
  if (names.length === 0) return new Map();
  const rows = await query<{ id: string; key: Buffer }>(
    db,
    sql`
      select distinct on (id) id, key from stint.records
      where answered_by is not null and id = any(${column(names, 'text', packText)}) and pass_id = any(array(
        select pass.id from stint.passes pass join stint.revisions revision on revision.id = revision_id
        where job_id = ${jobId} and kind = 'groups'))
      order by id, pass_id desc`,
  );
  return new Map(rows.map(({ id, key }) => [unpackText(id), key]));
}
