import { integer, primaryKey, text } from 'drizzle-orm/pg-core';
import type { Need } from '../../schema/jobs/custom.js';
import { ofJob } from './jobs.js';
import { counter, now, stint } from './parts.js';

/** Workers with custom code. They take only the steps that need it, so they are not among `workers`. */
export const customWorkers = stint.table('custom_workers', {
  id: text().primaryKey(),
  host: text().notNull(),
  code: text().array().$type<Need[]>().notNull(),
  /** Those for which it holds a key. */
  endpoints: text().array().notNull(),
  seenAt: now(),
});

/** How far a hook has followed a job. */
export const deliveries = stint.table(
  'deliveries',
  {
    jobId: ofJob(),
    hook: text().notNull(),
    /** A result changes only with a new generation, so the cursor counts within one. */
    generationId: integer(),
    cursor: counter(),
    /** The epoch of the last stop that the hook has taken. */
    epoch: counter(),
    /** Since its last success. */
    failures: counter(),
    /** The worker that is delivering. It puts `dueAt` off for as long as it is up. */
    holder: text(),
    dueAt: now(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.hook] })],
);
