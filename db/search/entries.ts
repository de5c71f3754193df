/** Writes entries and documents. The caller holds the job's indexing lock. */
import { setImmediate } from 'node:timers/promises';
import { type SQL, sql } from 'drizzle-orm';
import type { Json } from '../../schema/json.js';
import { OUTPUT } from '../batch/results.js';
import { unpackText } from '../postgres/columns.js';
import { column, type Db, query } from '../postgres/query.js';
import { type DocumentPart, partsOf, summaryText } from './document.js';
import { parseTime } from './time.js';
import { WORDS_VERSION } from './words.js';

export interface SearchedPass {
  id: number;
  jobId: string;
  kind: 'records' | 'rows' | 'groups';
  name: string | null;
}

interface Stale {
  index: number;
  hash: Buffer;
  /** The document that the entry has now. */
  former: Buffer | null;
  pending: boolean;
  time: string | null;
  output: string | null;
  text_hash: Buffer;
  /** A group's fields, or what a derived row came from. */
  fields: string | null;
  /** The size of the text, or null when the document exists already. */
  bytes: number | null;
}

type FiledPart = DocumentPart & { hash: Buffer };

/** How much text is read at once. */
const CHUNK_BYTES = 4 << 20;
/** How much is split into words at once, while the process can do nothing else. */
const BATCH_CHARACTERS = 256 << 10;

/** Makes the entries of these records agree with the ledger. Only text that no document has yet is read. */
export async function updateEntries(tx: Db, pass: SearchedPass, indexes: number[]): Promise<void> {
  const stale = await staleRecords(tx, pass, indexes);
  if (stale.length === 0) return;
  const lacking = new Map(
    stale.filter((row) => row.bytes !== null).map((row) => [row.hash.toString('hex'), row]),
  );
  await insertDocuments(tx, pass, [...lacking.values()]);
  await tx.execute(sql`
    insert into stint.search_entries (pass_id, index, hash, pending, time)
    select ${pass.id}, index, hash, pending, to_timestamp(time / 1000) from unnest(
      ${column(stale, 'int', (row) => row.index)},
      ${column(stale, 'bytea', (row) => row.hash)},
      ${column(stale, 'text', (row) => String(row.pending))}::boolean[],
      ${column(stale, 'float8', (row) => (row.time === null ? null : parseTime(row.time)))}
    ) as entry(index, hash, pending, time)
    on conflict (pass_id, index) do update set hash = excluded.hash, pending = excluded.pending`);
  const replaced = stale.filter((row) => row.former !== null);
  if (replaced.length > 0)
    await deleteUnused(tx, sql`hash = any(${column(replaced, 'bytea', (row) => row.former)})`);
}

export async function deleteUnused(tx: Db, among: SQL): Promise<void> {
  await tx.execute(sql`
    delete from stint.search_documents document
    where ${among} and not exists (select from stint.search_entries where hash = document.hash offset 0)`);
}

/** Other tables are reached by their whole key, for the reason given in db/batch/records.ts. */
function staleRecords(tx: Db, pass: SearchedPass, indexes: number[]): Promise<Stale[]> {
  const salt = `${WORDS_VERSION} ${pass.jobId} ${pass.kind} `;
  return query<Stale>(
    tx,
    sql`
      with page as materialized (
        select record.index, time, text_hash, status = 'pending' as pending, ${OUTPUT} as output,
          ${{ records: sql`null::text`, rows: sql`derived`, groups: sql`fields` }[pass.kind]} as fields
        from unnest(${column(indexes, 'int', (index) => index)}) as wanted(index),
          lateral (select * from stint.records where pass_id = ${pass.id} and index = wanted.index offset 0) record
      ), hashed as materialized (
        select *, sha256(text_hash || convert_to(concat(${salt}::text, fields, output), 'UTF8')) as hash from page
      )
      select hashed.*, entry.hash as former,
        case when not exists (select from stint.search_documents where hash = hashed.hash offset 0) then (
          select octet_length(text) from stint.blocks where job_id = ${pass.jobId} and hash = text_hash
        ) end as bytes
      from hashed left join lateral (
        select hash, pending from stint.search_entries where pass_id = ${pass.id} and index = hashed.index offset 0
      ) entry on true
      where (entry.hash, entry.pending) is distinct from (hashed.hash, hashed.pending)`,
  );
}

function* chunksOf(rows: Stale[]): Generator<Stale[]> {
  let chunk: Stale[] = [];
  let bytes = 0;
  for (const row of rows) {
    chunk.push(row);
    bytes += row.bytes ?? 0;
    if (bytes < CHUNK_BYTES) continue;
    yield chunk;
    chunk = [];
    bytes = 0;
  }
  if (chunk.length > 0) yield chunk;
}

/** Postgres indexes one batch while the next is split into words. */
async function insertDocuments(tx: Db, pass: SearchedPass, rows: Stale[]): Promise<void> {
  for (const chunk of chunksOf(rows)) {
    // The text of a group or a derived row is found in the step that it came from.
    const texts = pass.kind !== 'records' ? [] : await readTexts(tx, pass.jobId, chunk);
    const batches = batchesOf(chunk, texts);
    for (let batch = batches.next(); !batch.done; ) {
      [, batch] = await Promise.all([
        insertParts(tx, pass.jobId, batch.value),
        setImmediate().then(() => batches.next()),
      ]);
    }
  }
}

function* batchesOf(rows: Stale[], texts: string[]): Generator<FiledPart[]> {
  let batch: FiledPart[] = [];
  let characters = 0;
  for (const [at, { hash, fields, output }] of rows.entries()) {
    const title = summaryText(titleOf(JSON.parse(fields ?? '{}')));
    const summary = summaryText(JSON.parse(output ?? 'null'));
    for (const part of partsOf({ title, summary, text: texts[at] ?? '' })) {
      batch.push({ hash, ...part });
      characters += part.words.length;
      if (characters < BATCH_CHARACTERS) continue;
      yield batch;
      batch = [];
      characters = 0;
    }
  }
  if (batch.length > 0) yield batch;
}

async function insertParts(tx: Db, jobId: string, parts: FiledPart[]): Promise<void> {
  // Lines cost far less than an array to write and to parse. The space keeps an empty document from vanishing.
  const words = parts.map((part) => part.words || ' ').join('\n');
  await tx.execute(sql`
    insert into stint.search_documents (job_id, hash, part, whole, words)
    select ${jobId}, hash, part, whole, words::tsvector from unnest(
      ${column(parts, 'bytea', (part) => part.hash)},
      ${column(parts, 'int', (part) => part.part)},
      ${column(parts, 'text', (part) => String(part.whole))}::boolean[],
      string_to_array(${words}, chr(10))
    ) as document(hash, part, whole, words)`);
}

async function readTexts(tx: Db, jobId: string, rows: Stale[]): Promise<string[]> {
  const found = await query<{ text: string }>(
    tx,
    sql`
      select (select text from stint.blocks where job_id = ${jobId} and hash = wanted.hash) as text
      from unnest(${column(rows, 'bytea', (row) => row.text_hash)}) with ordinality as wanted(hash, place)
      order by place`,
  );
  return found.map((row) => unpackText(row.text));
}

/** What a row is searched by beside its answer: an index entry's title, a group's key, or the item of `each`. */
export function titleOf({ title, key, scope }: { title?: Json; key?: Json; scope?: { item?: Json } }): Json {
  return title ?? key ?? scope?.item ?? null;
}
