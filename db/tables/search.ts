/**
 * The search index. All of it but `search_similar_jobs` is derived from the ledger, by db/search/indexing.ts and
 * db/search/vectors.ts.
 *
 * A pass is indexed in segments of consecutive records, whose stored forms are described in core/search/. A later
 * revision takes over the segments that it has left unchanged. Vectors are filed under the hash of their text, so
 * they outlive segments.
 */
import { boolean, index, integer, primaryKey, text, unique } from 'drizzle-orm/pg-core';
import type { Facet } from '../../core/search/segment.js';
import { bytea, jsonText } from '../postgres/columns.js';
import { ofJob, passes } from './jobs.js';
import { cascade, counter, id, stint } from './parts.js';

/** How far the index has caught up with a pass. */
export const searchPasses = stint.table('search_passes', {
  passId: integer()
    .primaryKey()
    .references(() => passes.id, cascade),
  /** Changes whenever a finished record may have; every segment is then compared with its records again. */
  stamp: text().notNull(),
  /** How many records have been compared under this stamp. */
  compared: counter(),
  /** The pass's count of finished records when indexing last caught up. At least those records are indexed. */
  done: counter(),
});

export const searchSegments = stint.table(
  'search_segments',
  {
    id: id(),
    passId: integer()
      .notNull()
      .references(() => searchPasses.passId, cascade),
    /** The index of its first record. */
    first: integer().notNull(),
    /** Covers everything that it was built from. */
    digest: bytea().notNull(),
    /** How many of its records were unfinished. */
    pending: integer().notNull(),
    /** Every one of `embeddingKeys` has its vector. */
    embedded: boolean().notNull().default(false),
    /** A byte for each record: its length, and how far back its neighbour is. */
    lengths: bytea().notNull(),
    links: bytea().notNull(),
    source: jsonText().$type<Facet<string>>().notNull(),
    conversation: jsonText().$type<Facet<string | null>>().notNull(),
    role: jsonText().$type<Facet<string | null>>().notNull(),
    /** Epoch milliseconds, for a time that can be read in only one way. */
    time: jsonText().$type<Facet<number | null>>().notNull(),
    embeddingKeys: bytea().array().notNull(),
  },
  (table) => [unique().on(table.passId, table.first)],
);

/** The terms of a segment that have the same `bucketOf`, and the postings of each. */
export const searchBuckets = stint.table(
  'search_buckets',
  {
    segmentId: integer()
      .notNull()
      .references(() => searchSegments.id, cascade),
    bucket: integer().notNull(),
    terms: text().array().notNull(),
    postings: bytea().array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.segmentId, table.bucket] })],
);

/** The jobs that have been searched by meaning. Only their records are embedded. */
export const searchSimilarJobs = stint.table('search_similar_jobs', { jobId: ofJob().primaryKey() });

export const searchVectors = stint.table(
  'search_vectors',
  { jobId: ofJob(), key: bytea().notNull(), vector: bytea().notNull() },
  (table) => [primaryKey({ columns: [table.key, table.jobId] }), index().on(table.jobId)],
);
