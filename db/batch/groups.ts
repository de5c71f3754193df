import { sql } from 'drizzle-orm';
import type { IndexFields } from '../../schema/batch/steps.js';
import { unpackOptional, unpackText } from '../postgres/columns.js';
import { column, type Db, query } from '../postgres/query.js';
import type { Pass } from './passes.js';
import { type FinishedRecord, readFinished } from './results.js';

export type FinishedGroup = FinishedRecord & IndexFields & { time: string | null };

export async function readFinishedGroups(db: Db, pass: Pass, from: number): Promise<FinishedGroup[]> {
  const finished = await readFinished(db, pass, from);
  const rows = await query<{ time: string | null; fields: string }>(
    db,
    sql`
      select time, fields from stint.records
      where pass_id = ${pass.id} and index >= ${from} and index < ${from + finished.length} order by index`,
  );
  // A retry may have dropped the pass between the two queries; its rewrite then supersedes this reader.
  if (rows.length !== finished.length) return [];
  return rows.map((row, at) => ({
    ...(finished[at] as FinishedRecord),
    ...(JSON.parse(row.fields) as IndexFields),
    time: unpackOptional(row.time),
  }));
}

/** By a group's name, the key of the last summary that it had in the job. */
export async function earlierGroupKeys(db: Db, jobId: string): Promise<Map<string, Buffer>> {
  const rows = await query<{ id: string; key: Buffer }>(
    db,
    sql`
      select distinct on (id) id, key from stint.records
      where answered_by is not null and pass_id = any(array(
        select pass.id from stint.passes pass join stint.revisions revision on revision.id = revision_id
        where job_id = ${jobId} and kind = 'groups' and name is null))
      order by id, pass_id desc`,
  );
  return new Map(rows.map(({ id, key }) => [unpackText(id), key]));
}

/** A row in its group. `line` is what the model is shown of it, if anything. */
export interface Membership {
  group: number;
  index: number;
  line: string | null;
}

export interface GroupMembers {
  group: number;
  from: number[];
  lines: string[];
}

const GROUPS_AT_ONCE = 200;
const PAGE_BYTES = 4 << 20;

/** Sorts members into their groups, which are numbered from 0, in Postgres and not in this process's memory. */
export async function* collectGroups(
  tx: Db,
  pages: AsyncIterable<Membership[]>,
): AsyncGenerator<GroupMembers> {
  await tx.execute(sql`create temporary table members (number int, index int, line text) on commit drop`);
  for await (const page of pages) {
    await tx.execute(sql`
      insert into members select * from unnest(
        ${column(page, 'int', (member) => member.group)},
        ${column(page, 'int', (member) => member.index)},
        ${column(page, 'text', (member) => member.line)})`);
  }
  await tx.execute(sql`create index on members (number, index); analyze members`);
  for (let next = 0; ; ) {
    const groups = await query<GroupMembers>(
      tx,
      sql`
        with sized as (
          select number, sum(sum(coalesce(octet_length(line), 0))) over (order by number rows between unbounded preceding and 1 preceding) as before
          from members where number >= ${next} and number < ${next + GROUPS_AT_ONCE} group by number
        )
        select number as group, array_agg(index order by index) as from, array_remove(array_agg(line order by index), null) as lines
        from members where number >= ${next} and number <= (select max(number) from sized where coalesce(before, 0) < ${PAGE_BYTES})
        group by number order by number`,
    );
    if (groups.length === 0) return;
    next += groups.length;
    yield* groups;
  }
}
