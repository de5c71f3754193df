/** Writes segments. The caller holds the job's indexing lock. */
import { and, eq, type SQL, sql } from 'drizzle-orm';
import { sha256 } from '../../core/hash.js';
import { searchableOf } from '../../core/search/searchable.js';
import {
  facetOf,
  INDEX_VERSION,
  linksOf,
  NEIGHBOUR_REACH,
  SEGMENT_RECORDS,
  SegmentBuilder,
} from '../../core/search/segment.js';
import { bucketOf } from '../../core/search/terms.js';
import { parseTime } from '../../core/search/time.js';
import type { Step } from '../../schema/batch/steps.js';
import { OUTPUT } from '../batch/results.js';
import { unpackOptional, unpackText } from '../postgres/columns.js';
import { column, type Db, only, query } from '../postgres/query.js';
import { searchSegments } from '../tables/search.js';

export interface SearchedPass {
  id: number;
  jobId: string;
  kind: Step['kind'];
  name: string | null;
  /** The job's output folder. A sample has none. */
  folder: string | null;
}

interface Row {
  index: number;
  source: string;
  conversation: string | null;
  role: string | null;
  time: string | null;
  pending: boolean;
  /** In hexadecimal. */
  text_hash: string;
  output: string | null;
  fields: string | null;
  derived: string | null;
}

/** How much text is read at once. */
const CHUNK_BYTES = 4 << 20;

/** The passes of a job's revisions before its latest. */
export function supersededPasses(jobId: string): SQL {
  return sql`
    select passes.id from stint.passes join stint.revisions on revisions.id = revision_id
    where job_id = ${jobId} and revision_id < (select max(id) from stint.revisions where job_id = ${jobId})`;
}

/** Makes the segment that starts at `first` agree with the ledger. Texts are read only if it has to be built. */
export async function updateSegment(tx: Db, pass: SearchedPass, first: number): Promise<void> {
  const withEarlier = await readRows(tx, pass, first - NEIGHBOUR_REACH, first + SEGMENT_RECORDS);
  const rows = withEarlier.filter(({ index }) => index >= first);
  const links = pass.kind === 'records' ? linksOf(withEarlier).slice(-rows.length) : rows.map(() => 0);
  const digest = sha256(JSON.stringify([INDEX_VERSION, pass.kind, links, rows]));

  const here = and(eq(searchSegments.passId, pass.id), eq(searchSegments.first, first));
  if ((await tx.$count(searchSegments, and(here, eq(searchSegments.digest, digest)))) > 0) return;
  await tx.delete(searchSegments).where(here);
  const taken = await tx.execute(sql`
    update stint.search_segments set pass_id = ${pass.id} where id = (
      select id from stint.search_segments
      where pass_id in (${supersededPasses(pass.jobId)}) and first = ${first} and digest = ${digest} limit 1)`);
  if (taken.rowCount !== 0 || rows.length === 0) return;

  const built = await build(tx, pass, rows);
  const segment = await tx
    .insert(searchSegments)
    .values({
      ...{ passId: pass.id, first, digest, pending: rows.filter((row) => row.pending).length },
      lengths: Buffer.from(built.lengths),
      links: Buffer.from(links),
      source: facetOf(rows.map((row) => unpackText(row.source))),
      conversation: facetOf(rows.map((row) => unpackOptional(row.conversation))),
      role: facetOf(rows.map((row) => unpackOptional(row.role))),
      time: facetOf(rows.map((row) => (row.time === null ? null : parseTime(row.time)))),
      embeddingKeys: column(built.embeddingKeys, 'bytea', (key) => key),
    })
    .returning({ id: searchSegments.id });
  const terms = built.postings();
  await tx.execute(sql`
    insert into stint.search_buckets (segment_id, bucket, terms, postings)
    select ${only(segment).id}, bucket, array_agg(term), array_agg(postings) from unnest(
      ${column(terms, 'int', ([term]) => bucketOf(term))},
      ${column(terms, 'text', ([term]) => term)},
      ${column(terms, 'bytea', ([, bytes]) => bytes)}
    ) as listed(bucket, term, postings)
    group by bucket`);
}

function readRows(tx: Db, { id, kind }: SearchedPass, from: number, to: number): Promise<Row[]> {
  return query<Row>(
    tx,
    sql`
      select index, source, conversation, role, time, status = 'pending' as pending,
        encode(text_hash, 'hex') as text_hash, ${OUTPUT} as output,
        ${kind === 'groups' ? sql`fields` : sql`null`} as fields, ${kind === 'rows' ? sql`derived` : sql`null`} as derived
      from stint.records record where pass_id = ${id} and index >= ${from} and index < ${to} order by index`,
  );
}

async function build(tx: Db, { jobId, kind }: SearchedPass, rows: Row[]): Promise<SegmentBuilder> {
  // Postgres ends a transaction that is idle for long.
  const builder = new SegmentBuilder(() => tx.execute(sql`select`));
  const texts = kind === 'records' ? streamTexts(tx, jobId, rows) : undefined;
  for (const { role, output, fields, derived } of rows) {
    await builder.add(
      searchableOf(kind, {
        role: unpackOptional(role),
        text: (await texts?.next())?.value ?? '',
        output: JSON.parse(output ?? 'null'),
        fields: JSON.parse(fields ?? '{}'),
        derived: derived === null ? undefined : JSON.parse(derived),
      }),
    );
  }
  return builder;
}

async function* streamTexts(tx: Db, jobId: string, rows: Row[]): AsyncGenerator<string, void> {
  const read = <Value>(some: Row[], part: SQL): Promise<{ value: Value }[]> =>
    query(
      tx,
      sql`
        select (select ${part} from stint.blocks where job_id = ${jobId} and hash = decode(wanted.hash, 'hex')) as value
        from unnest(${column(some, 'text', (row) => row.text_hash)}) with ordinality as wanted(hash, place)
        order by place`,
    );
  let [from, bytes] = [0, 0];
  for (const [at, size] of (await read<number>(rows, sql`octet_length(text)`)).entries()) {
    bytes += size.value;
    if (bytes < CHUNK_BYTES && at < rows.length - 1) continue;
    for (const { value } of await read<string>(rows.slice(from, at + 1), sql`text`)) yield unpackText(value);
    [from, bytes] = [at + 1, 0];
  }
}
