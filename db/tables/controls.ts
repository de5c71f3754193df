import { primaryKey, text } from 'drizzle-orm/pg-core';
import { ofJob } from './jobs.js';
import { now, stint } from './parts.js';

/**
 * Controls that came through Temporal, under their updates' ids. A Reset delivers old updates again, perhaps
 * to another halt or another held call, and this is how they are known. So refused ones are kept too.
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
