import { sql } from 'drizzle-orm';
import { type Db, only, query } from '../postgres/query.js';
import { OUTPUT } from './results.js';

/** What is left to buy in a pass, and how long the answers that it has are. */
export interface Workload {
  records: number;
  tokens: number;
  /** Pieces of the records that exceed `room` tokens. */
  pieces: number;
  /** How many such records there are, and their tokens. */
  longRecords: number;
  longTokens: number;
  groups: number;
  members: number;
  meanAnswerBytes: number | null;
}

export async function workloadOf(db: Db, passId: number, room: number): Promise<Workload> {
  const toBuy = sql`status = 'pending' and duplicate_of is null`;
  // Groups are made from answers, so all that is known beforehand is that some must be new.
  const regrouped = sql`(
    select group_by is distinct from (
      select group_by from stint.revisions where job_id = revision.job_id and number = revision.number - 1
    ) and not exists (select from stint.passes where revision_id = revision.id and kind = 'groups')
    from stint.revisions revision where id = (select revision_id from stint.passes where id = ${passId}))`;
  return only(
    await query<Workload>(
      db,
      sql`
        select (count(*) filter (where ${toBuy}))::int as records,
          coalesce(sum(tokens) filter (where ${toBuy}), 0)::float8 as tokens,
          coalesce(sum(tokens / ${room}::int + 1) filter (where ${toBuy} and tokens > ${room}::int), 0)::int as pieces,
          (count(*) filter (where ${toBuy} and tokens > ${room}::int))::int as "longRecords",
          coalesce(sum(tokens) filter (where ${toBuy} and tokens > ${room}::int), 0)::float8 as "longTokens",
          (count(distinct group_index) filter (where status = 'pending' or ${regrouped}))::int as groups,
          (count(group_index) filter (where status = 'pending' or ${regrouped}))::int as members,
          (select avg(octet_length(output))::float8 from (
            select ${OUTPUT} as output from stint.records record where pass_id = ${passId} and status = 'ok' limit 500
          ) some_answers) as "meanAnswerBytes"
        from stint.records where pass_id = ${passId}`,
    ),
  );
}

export async function meanTokens(db: Db, passId: number): Promise<number> {
  const some = sql`select tokens from stint.records where pass_id = ${passId} limit 2000`;
  return only(
    await query<{ mean: number }>(
      db,
      sql`select coalesce(avg(tokens), 0)::float8 as mean from (${some}) some_rows`,
    ),
  ).mean;
}
