import { index, text } from 'drizzle-orm/pg-core';
import { bytea, jsonText } from '../postgres/columns.js';
import { ofJob } from './jobs.js';
import { stint } from './parts.js';

/** A caller's name for a submission. It is committed with its job, and lasts as long. */
export const idempotencyKeys = stint.table(
  'idempotency_keys',
  {
    key: text().primaryKey(),
    /** Of the request, to tell a repeat from another use of the key. */
    digest: bytea().notNull(),
    jobId: ofJob(),
    warnings: jsonText().$type<string[]>().notNull(),
  },
  (table) => [index().on(table.jobId)],
);
