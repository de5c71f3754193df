import { index, text } from 'drizzle-orm/pg-core';
import { bytea, jsonText } from '../postgres/columns.js';
import { ofJob } from './jobs.js';
import { stint } from './parts.js';

/** A caller's idempotency key. It is committed with its job, and deleted with it. */
export const idempotencyKeys = stint.table(
  'idempotency_keys',
  {
    key: text().primaryKey(),
    /** A hash of the request, to tell a repeat from a different request with the same key. */
    digest: bytea().notNull(),
    jobId: ofJob(),
    warnings: jsonText().$type<string[]>().notNull(),
  },
  (table) => [index().on(table.jobId)],
);
