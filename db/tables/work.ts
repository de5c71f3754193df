import { index, integer, primaryKey, text } from 'drizzle-orm/pg-core';
import { bytea } from '../columns.js';
import { ofJob } from './jobs.js';
import { cascade, counter, id, now, stint } from './parts.js';

export const leases = stint.table(
  'leases',
  {
    id: id(),
    jobId: ofJob(),
    kind: text().$type<'stint' | 'folder'>().notNull(),
    epoch: integer().notNull(),
    worker: text().notNull(),
    state: text().$type<'held' | 'released' | 'revoked'>().notNull().default('held'),
    /** A stint's range. */
    passId: integer(),
    first: integer(),
    last: integer(),
    /** The worker's share of the job's concurrency, repeated on each lease that it holds. */
    slots: counter(),
    /** Commits are numbered, so that one whose reply was lost can be sent again. */
    commits: counter(),
    finished: counter(),
    createdAt: now(),
    renewedAt: now(),
  },
  (table) => [index().on(table.jobId, table.state)],
);

export const calls = stint.table(
  'calls',
  {
    leaseId: integer()
      .notNull()
      .references(() => leases.id, cascade),
    number: integer().notNull(),
    /** The hashes of the frame and then of each block, end to end. */
    window: bytea().notNull(),
    /** The stop reason, or the kind of error. */
    outcome: text().notNull(),
    inputTokens: counter(),
    cacheWriteTokens: counter(),
    cacheReadTokens: counter(),
    outputTokens: counter(),
    milliseconds: integer().notNull(),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.leaseId, table.number] })],
);

/** Which records, of its lease's pass, a call was made for. */
export const callRecords = stint.table(
  'call_records',
  {
    leaseId: integer()
      .notNull()
      .references(() => leases.id, cascade),
    index: integer().notNull(),
    call: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.leaseId, table.index, table.call] })],
);

/** Workers that are up, and the endpoints for which each holds a key. */
export const workers = stint.table('workers', {
  id: text().primaryKey(),
  host: text().notNull(),
  endpoints: text().array().notNull(),
  seenAt: now(),
});
