import { primaryKey, text } from 'drizzle-orm/pg-core';
import { ofJob } from './jobs.js';
import { now, stint } from './parts.js';

/**
 * Controls received as Temporal updates, by update id. A Temporal Reset delivers old updates again, when they could
 * apply to a different halt or tool call, so every id is kept, refused ones included, to detect repeats.
 */
export const controls = stint.table(
  'controls',
  {
    jobId: ofJob(),
    id: text().notNull(),
    name: text().notNull(),
    refusal: text(),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.id] })],
);
