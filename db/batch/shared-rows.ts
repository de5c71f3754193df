/**
 * A revision is written whole. Once it is complete, the revisions before it give up the rows that it also has, and keep
 * runs that say where to find them. So the revision at work is read directly, and a ledger grows only by what changes.
 */
import { getTableColumns, type SQL, sql } from 'drizzle-orm';
import { toSnakeCase } from 'drizzle-orm/casing';
import { type Db, query } from '../postgres/query.js';
import { records } from '../tables/jobs.js';

/** A pass, and whether it has given up rows. */
export interface StoredPass {
  id: number;
  baseId: number | null;
}

/** Bounds the search for the runs that overlap a range. */
const LONGEST_RUN = sql.raw('1024');
const LAST_INDEX = 2 ** 31 - 1;

/** These hold the indexes of other rows, which move when a record is inserted before them. */
const SHIFTED = ['pass_id', 'index', 'group_index', 'duplicate_of', 'derived'];
const UNSHIFTED = sql.raw(
  Object.keys(getTableColumns(records))
    .map(toSnakeCase)
    .filter((name) => !SHIFTED.includes(name))
    .join(', '),
);
const PARENT_PATTERN = sql.raw(String.raw`'^\{"from":\[(\d+)\]'`);
const PARENT = sql`substring(derived from ${PARENT_PATTERN})::int`;

/** What to select from for a pass's rows, in place of `stint.records`. It may leave out those outside the range. */
export function rowsOf({ id, baseId }: StoredPass, first = 0, last = LAST_INDEX): SQL {
  if (baseId === null) return sql`stint.records`;
  return sql`(
    with recursive piece(pass_id, first, last, index_shift, group_shift, duplicate_shift, parent_shift) as (
      select ${id}::int, ${Math.min(first, LAST_INDEX)}::int, ${Math.min(last, LAST_INDEX)}::int, 0, 0, 0, 0
      union all
      select (select base_id from stint.passes where id = piece.pass_id),
        greatest(piece.first, run.first) + run.index_shift, least(piece.last, run.last) + run.index_shift,
        piece.index_shift + run.index_shift, piece.group_shift + run.group_shift,
        piece.duplicate_shift + run.duplicate_shift, piece.parent_shift + run.parent_shift
      from piece, lateral (
        select * from stint.shared_rows
        where pass_id = piece.pass_id and first > piece.first - ${LONGEST_RUN} and first <= piece.last and last >= piece.first
        offset 0) run
    )
    select ${id}::int as pass_id, index - index_shift as index, group_index - group_shift as group_index,
      duplicate_of - index_shift - duplicate_shift as duplicate_of,
      case when parent_shift = 0 then derived
        else regexp_replace(derived, ${PARENT_PATTERN}, '{"from":[' || ${PARENT} - parent_shift || ']') end as derived,
      ${UNSHIFTED}
    from piece, lateral (
      select * from stint.records where pass_id = piece.pass_id and index between piece.first and piece.last offset 0) record
    offset 0)`;
}

/** Has the earlier revisions of a job give up the rows that this one has too. No stint may be at work. */
export async function shareRows(tx: Db, jobId: string, revisionId: number): Promise<void> {
  const pairs = await query<{ id: number; baseId: number }>(
    tx,
    sql`
      select old.id, min(base.id) as "baseId" from stint.passes old
        join stint.revisions revision on revision.id = old.revision_id
        join stint.passes base on base.revision_id = ${revisionId} and base.kind = old.kind and base.name is not distinct from old.name
      where job_id = ${jobId} and revision.id < ${revisionId} and old.base_id is null and old.kind <> 'retry'
      group by old.id`,
  );
  for (const { id, baseId } of pairs) await sharePass(tx, id, baseId);
}

/** Unfinished and failed rows are not shared, since the base's may yet change. */
async function sharePass(tx: Db, id: number, baseId: number): Promise<void> {
  const gain = (name: string): SQL =>
    sql`sum(case when pass_id = ${id} then -${sql.raw(name)} else ${sql.raw(name)} end)::int`;
  await tx.execute(sql`
    with hashed as (
      select pass_id, index, group_index, duplicate_of - index as duplicate, ${PARENT} as parent,
        sha256(convert_to(row(${UNSHIFTED}, group_index is null, duplicate_of is null,
          regexp_replace(derived, ${PARENT_PATTERN}, ''))::text, 'utf8')) as content
      from stint.records where pass_id in (${id}, ${baseId}) and status not in ('pending', 'failed')
    ), numbered as (
      select *, row_number() over (partition by content, pass_id order by index) as copy from hashed
    ), matched as (
      select min(index) filter (where pass_id = ${id}) as index, ${gain('index')} as index_shift,
        coalesce(${gain('group_index')}, 0) as group_shift, coalesce(${gain('duplicate')}, 0) as duplicate_shift,
        coalesce(${gain('parent')}, 0) as parent_shift
      from numbered group by content, copy having count(*) = 2
    ), placed as (
      -- Neighbours with the same shifts get the same number.
      select *, index - row_number() over (
        partition by index_shift, group_shift, duplicate_shift, parent_shift order by index) as run
      from matched
    ), runs as (
      insert into stint.shared_rows (pass_id, first, last, index_shift, group_shift, duplicate_shift, parent_shift)
      select ${id}, min(index), max(index), index_shift, group_shift, duplicate_shift, parent_shift
      from placed group by index_shift, group_shift, duplicate_shift, parent_shift, run, index / ${LONGEST_RUN}
      returning first, last
    ), based as (
      update stint.passes set base_id = ${baseId} where id = ${id}
    )
    delete from stint.records where ctid = any(array(
      select record.ctid from runs, lateral (
        select ctid from stint.records where pass_id = ${id} and index between runs.first and runs.last offset 0) record))`);
}

/** Gives earlier revisions their rows back, before this one's passes from `step` on are changed or deleted. */
export async function unshareRows(tx: Db, revisionId: number, step: number): Promise<void> {
  const sharing = await query<StoredPass>(
    tx,
    sql`
      select id, base_id as "baseId" from stint.passes
      where base_id in (select id from stint.passes where revision_id = ${revisionId} and step >= ${step})`,
  );
  for (const pass of sharing) {
    await tx.execute(sql`
      with runs as (delete from stint.shared_rows where pass_id = ${pass.id}),
        based as (update stint.passes set base_id = null where id = ${pass.id})
      insert into stint.records (${sql.raw(SHIFTED.join(', '))}, ${UNSHIFTED})
      select * from ${rowsOf(pass)} record on conflict do nothing`);
  }
}
