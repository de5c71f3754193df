/** Reads the index of some passes as one collection. Use it within a snapshot, since segments are replaced. */
import { sql } from 'drizzle-orm';
import { type Postings, readPostings } from '../../core/search/postings.js';
import type { Facet } from '../../core/search/segment.js';
import { bucketOf } from '../../core/search/terms.js';
import { cosinesWith, DIMENSIONS } from '../../core/search/vectors.js';
import { column, type Db, query } from '../postgres/query.js';
import type { Place } from './rows.js';
import type { SearchedPass } from './segments.js';

interface Segment {
  id: number;
  pass: SearchedPass;
  first: number;
  /** The position of its first record in the collection. */
  start: number;
  lengths: Buffer;
  links: Buffer;
}

interface Facets {
  source: string;
  conversation: string | null;
  role: string | null;
  time: number | null;
}

export class IndexReader {
  readonly size: number;
  readonly #db: Db;
  readonly #segments: Segment[];

  /** `passes` are oldest first. The newest job comes first, and in a job its records, since the first wins a tie. */
  static async open(db: Db, passes: SearchedPass[]): Promise<IndexReader> {
    // A table is searched the moment that it is written, when the planner still takes it for empty.
    await db.execute(sql`set local enable_seqscan = off; set local work_mem = '64MB'`);
    const latest = new Map(passes.map(({ jobId, id }) => [jobId, id]));
    const ordered = passes.toSorted((a, b) => (latest.get(b.jobId) ?? 0) - (latest.get(a.jobId) ?? 0));
    const rows = await query<Omit<Segment, 'pass' | 'start'> & { pass_id: number }>(
      db,
      sql`
        select id, pass_id, first, lengths, links from stint.search_segments
        join unnest(${column(ordered, 'int', (pass) => pass.id)}) with ordinality as pass(pass_id, place) using (pass_id)
        order by place, first`,
    );
    const byId = new Map(passes.map((pass) => [pass.id, pass]));
    let [passStart, size] = [0, 0];
    const segments = rows.map((row, at) => {
      if (row.pass_id !== rows[at - 1]?.pass_id) passStart = size;
      size = passStart + row.first + row.lengths.length;
      return { ...row, pass: byId.get(row.pass_id) as SearchedPass, start: passStart + row.first };
    });
    return new IndexReader(db, segments, size);
  }

  private constructor(db: Db, segments: Segment[], size: number) {
    this.#db = db;
    this.#segments = segments;
    this.size = size;
  }

  placeOf(position: number): Place {
    const { pass, first, start } = this.#segments.findLast(({ start }) => start <= position) as Segment;
    return { pass, index: first + position - start };
  }

  bytesOf(name: 'lengths' | 'links'): Uint8Array {
    const all = new Uint8Array(this.size);
    for (const segment of this.#segments) all.set(segment[name], segment.start);
    return all;
  }

  async postingsOf(terms: string[]): Promise<Map<string, Postings>> {
    const rows = await query<{ term: string; start: number; bytes: Buffer | null }>(
      this.#db,
      sql`
        select term, start, (
          select postings[array_position(terms, term)] from stint.search_buckets
          where segment_id = segment.id and bucket = wanted.bucket
        ) as bytes
        from unnest(${column(terms, 'text', (term) => term)}, ${column(terms, 'int', bucketOf)}) as wanted(term, bucket),
          unnest(${column(this.#segments, 'int', ({ id }) => id)}, ${column(this.#segments, 'int', ({ start }) => start)})
            as segment(id, start)
        order by start`,
    );
    const stored = new Map(terms.map((term) => [term, [] as { start: number; bytes: Buffer }[]]));
    for (const { term, start, bytes } of rows) if (bytes !== null) stored.get(term)?.push({ start, bytes });
    return new Map([...stored].map(([term, pieces]) => [term, readPostings(pieces)]));
  }

  /** Sets `mask` to 0 for each record whose field fails the test. */
  async filter<Name extends keyof Facets>(
    mask: Uint8Array,
    name: Name,
    test: (value: Facets[Name]) => boolean,
  ): Promise<void> {
    const rows = await query<{ start: number; facet: string }>(
      this.#db,
      sql`
        select start, (select ${sql.identifier(name)} from stint.search_segments where id = segment.id) as facet
        from unnest(${column(this.#segments, 'int', ({ id }) => id)}, ${column(this.#segments, 'int', ({ start }) => start)})
          as segment(id, start)`,
    );
    for (const { start, facet } of rows) {
      const { values, codes }: Facet<Facets[Name]> = JSON.parse(facet);
      const passing = values.map(test);
      for (let at = 0; at < codes.length; at++) if (!passing[codes[at] as number]) mask[start + at] = 0;
    }
  }

  /** NaN for a record that has no vector, or is not in scope. */
  async cosinesWith(vector: Float32Array, inScope: Uint8Array): Promise<Float32Array> {
    const cosines = new Float32Array(this.size).fill(Number.NaN);
    for (const { id, pass, start, lengths } of this.#segments) {
      const offsets = [...lengths.keys()].filter((offset) => inScope[start + offset] === 1);
      if (offsets.length === 0) continue;
      const [row] = await query<{ packed: Buffer }>(
        this.#db,
        sql`
          select string_agg(coalesce(
            (select vector from stint.search_vectors where key = listed.key and job_id = ${pass.jobId}),
            ${Buffer.alloc(DIMENSIONS)}::bytea
          ), '' order by place) as packed
          from stint.search_segments, unnest(embedding_keys) with ordinality as listed(key, place)
          where id = ${id} and place::int - 1 = any(${column(offsets, 'int', (offset) => offset)})`,
      );
      const found = cosinesWith(vector, row?.packed ?? Buffer.alloc(0));
      for (const [at, cosine] of found.entries()) cosines[start + (offsets[at] as number)] = cosine;
    }
    return cosines;
  }

  /** The terms that start nearly as a word does, those in most segments first. */
  async termsLike(word: string, longest: number): Promise<string[]> {
    const [first = '', second = ''] = word;
    const rows = await query<{ term: string }>(
      this.#db,
      sql`
        select term from (
          select unnest(terms) as term from stint.search_buckets
          where segment_id = any(${column(this.#segments, 'int', ({ id }) => id)})
        ) listed
        where (left(term, 1) in (${first}, ${second}) or substr(term, 2, 1) in (${first}, ${second}))
          and left(term, 1) <> ' ' and length(term) <= ${longest}
        group by term order by count(*) desc, term`,
    );
    return rows.map((row) => row.term);
  }
}
