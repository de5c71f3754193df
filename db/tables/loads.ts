// Large inputs on their way into the ledger.
import { integer, primaryKey, text, unique } from 'drizzle-orm/pg-core';
import { bytea } from '../postgres/columns.js';
import { passes } from './jobs.js';
import { cascade, now, stint } from './parts.js';

export const loads = stint.table(
  'loads',
  {
    passId: integer()
      .primaryKey()
      .references(() => passes.id, cascade),
    host: text().notNull(),
    out: text().notNull(),
    /** The job that its text is stored for, which may not exist yet. */
    jobId: text().notNull(),
    /** The one submission that may write to it. */
    owner: text().notNull(),
    touchedAt: now(),
  },
  (table) => [unique().on(table.host, table.out)],
);

export const loadPieces = stint.table(
  'load_pieces',
  {
    passId: integer()
      .notNull()
      .references(() => loads.passId, cascade),
    /** The index of its first record. */
    first: integer().notNull(),
    digest: bytea().notNull(),
  },
  (table) => [primaryKey({ columns: [table.passId, table.first] })],
);
