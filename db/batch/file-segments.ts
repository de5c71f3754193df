import { eq, sql } from 'drizzle-orm';
import { column, type Db } from '../postgres/query.js';
import { fileSegments } from '../tables/folder.js';

export type FileSegment = Omit<typeof fileSegments.$inferSelect, 'generationId'>;

/** In order of their files, and then of their starts. */
export function readFileSegments(db: Db, generationId: number): Promise<FileSegment[]> {
  return db
    .select()
    .from(fileSegments)
    .where(eq(fileSegments.generationId, generationId))
    .orderBy(fileSegments.path, fileSegments.start);
}

/** Each replaces the shorter ones that it covers. */
export async function saveFileSegments(tx: Db, generationId: number, segments: FileSegment[]): Promise<void> {
  if (segments.length === 0) return;
  await tx.execute(sql`
    with given as (
      select * from unnest(
        ${column(segments, 'text', ({ path }) => path)},
        ${column(segments, 'bigint', ({ start }) => start)},
        ${column(segments, 'bigint', ({ end }) => end)},
        ${column(segments, 'bytea', ({ hash }) => hash)}
      ) as given(path, start, "end", hash)
    ), covered as (
      delete from stint.file_segments where ctid = any(array(
        select old.ctid from given, lateral (
          select ctid from stint.file_segments
          where generation_id = ${generationId} and path = given.path and start >= given.start and "end" <= given."end"
            and "end" - start < given."end" - given.start
          offset 0) old))
    )
    insert into stint.file_segments (generation_id, path, start, "end", hash)
    select ${generationId}, * from given on conflict do nothing`);
}
