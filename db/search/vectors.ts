/**
 * Embeds the records of the jobs that have been searched by meaning. Each small batch is committed, so whoever is
 * interrupted keeps their work. Nothing is locked: a search and a worker start from opposite ends, and each asks
 * what is still missing before every batch.
 */
import { eq, type SQL, sql } from 'drizzle-orm';
import { embeddedText, searchableOf } from '../../core/search/searchable.js';
import { packVector } from '../../core/search/vectors.js';
import { sum } from '../../core/text/counts.js';
import { column, type Db, query } from '../postgres/query.js';
import { searchSegments, searchSimilarJobs } from '../tables/search.js';
import type { Progress } from './indexing.js';
import { readPlaces } from './rows.js';
import type { SearchedPass } from './segments.js';

const BATCH_RECORDS = 32;

export type Embed = (texts: string[]) => Promise<Float32Array[]>;

interface Unembedded {
  id: number;
  pass: SearchedPass;
  /** How many of its records have no vector. */
  missing: number;
}

/** From now on an idle worker embeds these jobs' records, and those of their later revisions. */
export async function requestVectors(db: Db, jobIds: string[]): Promise<void> {
  await db.execute(sql`
    insert into stint.search_similar_jobs
    select id from stint.jobs where id = any(${column(jobIds, 'text', (id) => id)}) order by id for key share
    on conflict do nothing`);
}

export async function similarJobs(db: Db): Promise<string[]> {
  return (await db.select().from(searchSimilarJobs)).map((row) => row.jobId);
}

/** The `key` and `index` of each record of a segment whose vector the job lacks. */
function lacking(segmentId: SQL, jobId: SQL): SQL {
  return sql`
    select key, first + place::int - 1 as index
    from stint.search_segments, unnest(embedding_keys) with ordinality as listed(key, place)
    where id = ${segmentId} and key is not null
      and not exists (select from stint.search_vectors where key = listed.key and job_id = ${jobId} offset 0)`;
}

export async function unembeddedSegments(db: Db, passes: SearchedPass[]): Promise<Unembedded[]> {
  const rows = await query<{ id: number; place: number; missing: number }>(
    db,
    sql`
      select segment.id, pass.place::int, (select count(*)::int from (${lacking(sql`segment.id`, sql`pass.job`)}) lacking) as missing
      from unnest(${column(passes, 'int', (pass) => pass.id)}, ${column(passes, 'text', (pass) => pass.jobId)})
        with ordinality as pass(id, job, place)
      join stint.search_segments segment on pass_id = pass.id and not embedded
      order by pass_id, first`,
  );
  return rows.map(({ id, place, missing }) => ({ id, missing, pass: passes[place - 1] as SearchedPass }));
}

/** Yields before each batch, and may be left there. `done` counts what anyone has embedded since it began. */
export async function* embedSegments(
  db: Db,
  segments: Unembedded[],
  embed: Embed,
  from: 'start' | 'end',
): AsyncGenerator<Progress> {
  const total = sum(segments, (segment) => segment.missing);
  let ahead = total;
  for (const { id, pass, missing } of from === 'start' ? segments : segments.toReversed()) {
    ahead -= missing;
    const lacked = lacking(sql`${id}`, sql`${pass.jobId}`);
    // The same text in another job has the same vector.
    await insertVectors(
      db,
      pass.jobId,
      sql`
        select key, vector from (${lacked}) lacked,
          lateral (select vector from stint.search_vectors where key = lacked.key limit 1) known`,
    );
    for (;;) {
      const rows = await query<{ key: Buffer; index: number; left: number }>(
        db,
        sql`
          select key, min(index) as index, (sum(count(*)) over ())::int as left from (${lacked}) lacked
          group by key order by 2 ${from === 'start' ? sql`asc` : sql`desc`} limit ${BATCH_RECORDS}`,
      );
      if (rows[0] === undefined) break;
      yield { done: total - ahead - rows[0].left, total };
      const places = rows.map(({ key, index }) => ({ pass, index, embeddingKey: key }));
      const records = await readPlaces(db, places);
      const vectors = await embed(records.map((record) => embeddedText(searchableOf(pass.kind, record))));
      const keys = column(records, 'bytea', (record) => record.embeddingKey);
      await insertVectors(
        db,
        pass.jobId,
        sql`select * from unnest(${keys}, ${column(vectors, 'bytea', packVector)})`,
      );
      if (records.length < rows.length) return;
    }
    await db.update(searchSegments).set({ embedded: true }).where(eq(searchSegments.id, id));
  }
}

/** Does nothing if the job has been deleted. Keys go in order, so that two writers cannot deadlock. */
async function insertVectors(db: Db, jobId: string, keysAndVectors: SQL): Promise<void> {
  await db.execute(sql`
    insert into stint.search_vectors (job_id, key, vector)
    select job.id, key, vector
    from (select id from stint.jobs where id = ${jobId} for key share) job, (${keysAndVectors}) as made(key, vector)
    order by key on conflict do nothing`);
}
