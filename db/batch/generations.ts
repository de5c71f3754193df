import { and, eq, lt, type SQL, sql } from 'drizzle-orm';
import { packOptional } from '../postgres/columns.js';
import { column, type Db, only } from '../postgres/query.js';
import { files, generations } from '../tables/folder.js';

export type Generation = typeof generations.$inferSelect;
export type OutputFile = typeof files.$inferSelect;

/** How far one file has got. */
export type FileCursor = Pick<OutputFile, 'path' | 'records' | 'bytes' | 'hash' | 'tail'>;

function latestOf(jobId: string): SQL {
  return sql`(select max(id) from stint.generations where job_id = ${jobId})`;
}

export async function latestGeneration(db: Db, jobId: string): Promise<Generation | undefined> {
  return (
    await db
      .select()
      .from(generations)
      .where(eq(generations.id, latestOf(jobId)))
  )[0];
}

export interface Cursors {
  generation: Generation;
  files: OutputFile[];
}

/** The latest generation and its files, from one snapshot. */
export async function readCursors(db: Db, jobId: string): Promise<Cursors | undefined> {
  const rows = await db
    .select({
      file: files,
      cursor: generations.cursor,
      checked: generations.checked,
      sealed: generations.sealed,
      writing: sql<boolean>`replaces is not null`,
    })
    .from(generations)
    .innerJoin(files, eq(files.generationId, generations.id))
    .where(eq(generations.id, latestOf(jobId)))
    .orderBy(files.path);
  const [first] = rows;
  if (first === undefined) return undefined;
  // The list of replaced files can be long, so it is not joined to every file.
  const generation = only(
    await db.select().from(generations).where(eq(generations.id, first.file.generationId)),
  );
  const replaces = first.writing ? (generation.replaces ?? {}) : null;
  return {
    generation: {
      ...generation,
      cursor: first.cursor,
      checked: first.checked,
      sealed: first.sealed,
      replaces,
    },
    files: rows.map((row) => row.file),
  };
}

/** Records that the folder is about to be rewritten, before any file is touched. */
export async function insertGeneration(
  tx: Db,
  generation: typeof generations.$inferInsert,
  names: Pick<OutputFile, 'path' | 'source'>[],
): Promise<void> {
  const { id } = only(await tx.insert(generations).values(generation).returning({ id: generations.id }));
  await tx.execute(sql`
    insert into stint.files (generation_id, path, source)
    select ${id}, * from unnest(
      ${column(names, 'text', (name) => name.path)}, ${column(names, 'text', (name) => packOptional(name.source))})`);
}

export async function advanceCursors(tx: Db, id: number, cursor: number, moved: FileCursor[]): Promise<void> {
  // The generation is locked before its files, as in `markChecked`. An unread CTE would run last.
  await tx.update(generations).set({ cursor }).where(eq(generations.id, id));
  await tx.execute(sql`
    insert into stint.files (generation_id, path, records, bytes, hash, tail)
    select ${id}, * from unnest(
      ${column(moved, 'text', (file) => file.path)},
      ${column(moved, 'int', (file) => file.records)},
      ${column(moved, 'bigint', (file) => file.bytes)},
      ${column(moved, 'bytea', (file) => file.hash)},
      ${column(moved, 'bytea', (file) => file.tail)})
    on conflict (generation_id, path) do update
    set records = excluded.records, bytes = excluded.bytes, hash = excluded.hash, tail = excluded.tail`);
}

/** The files are in place, so those of earlier generations are gone. */
export async function completeGeneration(tx: Db, { id, jobId }: Generation): Promise<void> {
  await tx.update(generations).set({ replaces: null }).where(eq(generations.id, id));
  const earlier = and(eq(generations.jobId, jobId), lt(generations.id, id));
  await tx.delete(files).where(sql`generation_id in (select id from stint.generations where ${earlier})`);
}

export async function sealGeneration(tx: Db, jobId: string): Promise<void> {
  await tx
    .update(generations)
    .set({ sealed: true })
    .where(eq(generations.id, latestOf(jobId)));
}

/** Moves the start of the next incremental checkpoint up to the cursors that a checkpoint confirmed. */
export async function markChecked(tx: Db, { generation, files: confirmed }: Cursors): Promise<void> {
  const behind = and(eq(generations.id, generation.id), lt(generations.checked, generation.cursor));
  const moved = await tx.update(generations).set({ checked: generation.cursor }).where(behind);
  if (moved.rowCount === 0) return;
  const grown = confirmed.filter((file) => file.bytes > file.checkedBytes);
  await tx.execute(sql`
    insert into stint.files (generation_id, path, checked_bytes, checked_hash)
    select ${generation.id}, * from unnest(
      ${column(grown, 'text', (file) => file.path)},
      ${column(grown, 'bigint', (file) => file.bytes)},
      ${column(grown, 'bytea', (file) => file.hash)})
    on conflict (generation_id, path) do update
    set checked_bytes = excluded.checked_bytes, checked_hash = excluded.checked_hash`);
}
