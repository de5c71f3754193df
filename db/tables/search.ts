/**
 * The search index. All of it is derived from the ledger, by db/search/indexing.ts.
 *
 * A document is the words of one text and its summary, filed under their hash, so that duplicates and later
 * revisions share it. An entry says which document a record has.
 */
import { sql } from 'drizzle-orm';
import { boolean, customType, index, integer, primaryKey, text, timestamp } from 'drizzle-orm/pg-core';
import { bytea } from '../postgres/columns.js';
import { ofJob, passes } from './jobs.js';
import { cascade, counter, stint } from './parts.js';

const tsvector = customType<{ data: string }>({ dataType: () => 'tsvector' });

/** How far the index has caught up with a pass. */
export const searchPasses = stint.table('search_passes', {
  passId: integer()
    .primaryKey()
    .references(() => passes.id, cascade),
  /** Changes whenever a finished record may have; every record is then compared with its entry again. */
  stamp: text().notNull(),
  /** How many records have been compared under this stamp. */
  compared: counter(),
  /** The pass's count of finished records when indexing last caught up. At least those records are indexed. */
  done: counter(),
});

export const searchEntries = stint.table(
  'search_entries',
  {
    passId: integer()
      .notNull()
      .references(() => searchPasses.passId, cascade),
    index: integer().notNull(),
    hash: bytea().notNull(),
    pending: boolean().notNull(),
    /** The record's time, if it can be read in only one way. */
    time: timestamp({ withTimezone: true }),
  },
  (table) => [primaryKey({ columns: [table.passId, table.index] }), index().on(table.hash)],
);

export const searchDocuments = stint.table(
  'search_documents',
  {
    jobId: ofJob(),
    hash: bytea().notNull(),
    /** A document too long for one tsvector has several parts, none of them whole. */
    part: integer().notNull(),
    whole: boolean().notNull(),
    words: tsvector().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.hash, table.part] }),
    index().on(table.jobId),
    index('search_whole_words').using('gin', table.words).where(sql`whole`),
    index('search_part_words').using('gin', table.words).where(sql`not whole`),
  ],
);
