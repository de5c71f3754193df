// What the ledger claims of the output folder, and what checkpoints found there.
import { sql } from 'drizzle-orm';
import { boolean, foreignKey, index, integer, primaryKey, text } from 'drizzle-orm/pg-core';
import type { Findings } from '../../schema/jobs/status.js';
import { anyText, bytea, jsonText } from '../postgres/columns.js';
import { ofJob, revisions } from './jobs.js';
import { cascade, counter, id, now, size, stint } from './parts.js';

export type Cause = 'first' | 'revision' | 'retry' | 'repair' | 'restore' | 'tidy';

export const generations = stint.table(
  'generations',
  {
    id: id(),
    jobId: ofJob(),
    revisionId: integer()
      .notNull()
      .references(() => revisions.id, cascade),
    cause: text().$type<Cause>().notNull(),
    /** How lines are rendered. Stored, so that a release with a new format does not see these files as damaged. */
    format: integer().notNull(),
    /** Until the files are in place: the SHA-256 of each file that may be replaced or removed. */
    replaces: jsonText().$type<Record<string, string>>(),
    /** How many records are on disk, and how many of those a checkpoint has read. */
    cursor: counter(),
    checked: counter(),
    /** The job was completed on these files, so they end exactly at their cursors. */
    sealed: boolean().notNull().default(false),
    createdAt: now(),
  },
  (table) => [index().on(table.jobId)],
);

export const files = stint.table(
  'files',
  {
    generationId: integer()
      .notNull()
      .references(() => generations.id, cascade),
    path: text().notNull(),
    /** The source whose summaries it holds. */
    source: anyText(),
    records: counter(),
    bytes: size().default(0),
    /** A hash chained over the lines, and the last bytes of the last. */
    hash: bytea().notNull().default(sql`''`),
    tail: bytea().notNull().default(sql`''`),
    /** Where the next incremental checkpoint starts. */
    checkedBytes: size().default(0),
    checkedHash: bytea().notNull().default(sql`''`),
  },
  (table) => [primaryKey({ columns: [table.generationId, table.path] })],
);

/** Stretches of a file that a checkpoint has found equal to the ledger. They can overlap. */
export const fileSegments = stint.table(
  'file_segments',
  {
    generationId: integer().notNull(),
    path: text().notNull(),
    start: size(),
    end: size(),
    /** The SHA-256 of the bytes. */
    hash: bytea().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.generationId, table.path, table.start, table.end] }),
    foreignKey({
      name: 'file_segments_file_fk',
      columns: [table.generationId, table.path],
      foreignColumns: [files.generationId, files.path],
    }).onDelete('cascade'),
  ],
);

export const checkpoints = stint.table(
  'checkpoints',
  { id: id(), jobId: ofJob(), findings: jsonText().$type<Findings>().notNull(), createdAt: now() },
  (table) => [index().on(table.jobId, table.id)],
);
